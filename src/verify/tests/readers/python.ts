import { amountIn, countsOf, runsIn, type NamedTest, type TestReport } from "../report.ts";

const PYTEST_SUMMARY =
  /^(?:=+ )?(?:no tests ran|\d+ (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?)\b.*) in [\d.]+s.*/gm;
const PYTEST_STOPPED = /^!+ (?:stopping after|_pytest\.outcomes\.Exit|KeyboardInterrupt)/m;
const PYTEST_BROKEN_FILE = /^_+ ERROR collecting /m;
/** pytest escapes `<` and `>` everywhere but in its own tags. */
const TEST_CASE = /<testcase\b([^>]*?)(?:\/>|>([^]*?)<\/testcase>)/g;
const ENTITIES: Record<string, string> = { lt: "<", gt: ">", quot: '"', amp: "&" };

/** Reads pytest's JUnit report. That holds only the last of several runs, whose summaries are read instead. */
export function readPytest(output: string, junit: string | undefined): TestReport[] {
  const summaries = [...output.matchAll(PYTEST_SUMMARY)];
  const endedEarly = PYTEST_STOPPED.test(output);
  if (junit !== undefined && summaries.length <= 1) {
    const report = readJunit(junit);
    return [{ ...report, at: summaries[0]?.index ?? output.length, endedEarly: endedEarly || report.endedEarly }];
  }
  return summaries.map(({ 0: summary, index }) => ({
    at: index,
    passed: amountIn(summary, "passed|xpassed"),
    failed: amountIn(summary, "failed|errors?"),
    skipped: amountIn(summary, "skipped|xfailed"),
    tests: [],
    hasBrokenFile: PYTEST_BROKEN_FILE.test(output),
    endedEarly,
  }));
}

function readJunit(xml: string): Omit<TestReport, "at"> {
  const tests = new Map<string, TestReport["tests"][number]>();
  let [hasBrokenFile, endedEarly] = [false, false];
  for (const [, attributes, body = ""] of xml.matchAll(TEST_CASE)) {
    const [group, name] = ["classname", "name"].map((key) =>
      new RegExp(` ${key}="([^"]*)"`)
        .exec(attributes!)?.[1]!
        .replace(/&(\w+);/g, (all, word: string) => ENTITIES[word] ?? all),
    );
    const outcome = /<(?:failure|error)\b/.test(body) ? "failed" : body.includes("<skipped") ? "skipped" : "passed";
    // The test during which the run ended has no name, and one that also fails in its teardown is listed twice.
    if (name === undefined) endedEarly = true;
    else if (body.includes('<error message="collection failure"')) hasBrokenFile = true;
    else if (tests.get(`${group} ${name}`)?.outcome !== "failed")
      tests.set(`${group} ${name}`, { name, outcome, groups: group?.split(".") });
  }
  const all = [...tests.values()];
  return { ...countsOf(all), tests: all, hasBrokenFile, endedEarly, isFromFile: true };
}

const UNITTEST_SUMMARY = /^Ran (\d+) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(.*)/gm;
/** With `--verbose`. A docstring stands on a line of its own. */
const UNITTEST_PASS = /^(\w+) \(([\w.]+?)(?:\.\1)?\)(?:\n(?!\w+ \().*)? \.\.\. ok$/gm;
const UNITTEST_BROKEN_FILE = /^ERROR: \S+ \(unittest\.loader\._FailedTest/gm;

export function readUnittest(output: string): TestReport[] {
  return runsIn(output, UNITTEST_SUMMARY).map(({ match, before }) => {
    const amount = (word: string): number => Number(new RegExp(`(?:\\(|, )${word}=(\\d+)`).exec(match[2]!)?.[1] ?? 0);
    const broken = before.match(UNITTEST_BROKEN_FILE)?.length ?? 0;
    const skipped = amount("skipped") + amount("expected failures");
    const ran = Math.max(0, Number(match[1]) - broken - skipped);
    // Each failed subtest is a failure, so the failures are counted by their headings.
    const headings = new Set(before.match(/^(?:FAIL|ERROR): \S+ \([^)]*\)/gm));
    const failed = Math.min(ran, Math.max(0, headings.size - broken) + amount("unexpected successes"));
    const passes = [...before.matchAll(UNITTEST_PASS)].map(([, name, group]): NamedTest => {
      return { name: name!, groups: group!.split("."), outcome: "passed" };
    });
    const failures = [...headings].map((heading): NamedTest => {
      const [, name, group] = /^\w+: (\S+) \((.*?)(?:\.\1)?\)/.exec(heading)!;
      return { name: name!, groups: group!.split("."), outcome: "failed" };
    });
    const tests = [
      ...passes,
      ...failures.filter(({ name, groups }) => !/^(?:setUp|tearDown)/.test(name) && groups![0] !== "unittest"),
    ];
    const hasBrokenFile = broken > 0 || /^ERROR: setUp(?:Class|Module) /m.test(before);
    return { at: match.index, passed: ran - failed, failed, skipped, tests, hasBrokenFile };
  });
}
