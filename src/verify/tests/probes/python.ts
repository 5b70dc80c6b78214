/** unittest has no report of its own. Python loads this at its start, and it saves what a text runner's result holds. */
const SITE_CUSTOMIZE = String.raw`
import os, sys
here = os.path.dirname(os.path.abspath(__file__))

def watch():
    import json, time, unittest
    run, start = unittest.TextTestRunner.run, unittest.TestResult.startTest

    def startTest(self, test):
        self.__dict__.setdefault("retread_started", []).append(test)
        return start(self, test)

    def report(result):
        # A test is known by its id, since a parallel runner hands over copies.
        states = {test.id(): "passed" for test in getattr(result, "retread_started", [])}
        states.update((getattr(test, "test_case", test).id(), "skipped") for test, _ in result.expectedFailures)
        states.update((test.id(), "skipped") for test, _ in result.skipped if not hasattr(test, "test_case"))
        failed = [test for test, _ in result.failures + result.errors] + result.unexpectedSuccesses
        states.update((getattr(test, "test_case", test).id(), "failed") for test in failed)
        broken = [name for name in states if states[name] == "failed" and name.startswith(("unittest.loader.", "setUp", "tearDown"))]
        tests = [{"groups": name.split(".")[:-1], "name": name.split(".")[-1], "state": state} for name, state in states.items() if name not in broken]
        return {"tests": tests, "hasBrokenFile": bool(broken)}

    def watched(self, test):
        if "RETREAD_IN_RUNNER" in os.environ or "PYTEST_CURRENT_TEST" in os.environ:
            return run(self, test)
        path = os.path.join(here, "report-%d-%d.json" % (time.time() * 1000, os.getpid()))
        def save(content):
            with open(path, "w") as file:
                json.dump(dict(content, runner="unittest"), file)
        save({"tests": [], "endedEarly": True})
        os.environ["RETREAD_IN_RUNNER"] = "1"
        try:
            result = run(self, test)
        finally:
            os.environ.pop("RETREAD_IN_RUNNER", None)
        save(report(result))
        return result

    unittest.TextTestRunner.run, unittest.TestResult.startTest = watched, startTest

if "RETREAD_IN_RUNNER" not in os.environ and "PYTEST_CURRENT_TEST" not in os.environ:
    watch()

# The module of this name that this one hides still runs.
sys.path[:] = [path for path in sys.path if path != here]
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
`;

export const PYTHON_PROBES: Record<string, string> = { "sitecustomize.py": SITE_CUSTOMIZE };
