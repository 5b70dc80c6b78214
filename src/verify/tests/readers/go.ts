import { isObject, tryParseJson } from "../../../shared/json.ts";
import { countsOf, type TestOutcome, type TestReport } from "../report.ts";

const PACKAGE = /^(?:ok {2}|FAIL|\? {3})\t\S+.*/gm;
const RESULT = /^ *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/gm;
const OUTCOMES: Record<string, TestOutcome> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };

/** Reads `go test -v` and `-json`. Without `isVerbose`, a bare "ok" may stand for any number of tests. */
export function readGo(printed: string, isVerbose: boolean): TestReport[] {
  const output = printed.replace(/^\{"Time":.*\n?/gm, (line) => {
    const event = tryParseJson(line);
    return isObject(event) && typeof event.Output === "string" ? event.Output : "";
  });
  const packages = output.match(PACKAGE) ?? [];
  const isCounted = isVerbose || /^=== RUN /m.test(output) || packages.every((line) => line.includes("[no test"));
  if (packages.length === 0 || !isCounted) return [];
  const tests = [...output.matchAll(RESULT)].map(([, word, name]) => ({ name: name!, outcome: OUTCOMES[word!]! }));
  const hasBrokenFile = packages.some((line) => /\[(?:build|setup) failed\]/.test(line));
  const endedEarly = /^panic: /m.test(output) && packages.some((line) => line.startsWith("FAIL"));
  return [{ at: printed.length, ...countsOf(tests), tests, hasBrokenFile, endedEarly }];
}
