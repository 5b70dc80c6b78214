import { amountIn, failuresIn, runsIn, type TestReport } from "../report.ts";

const SUMMARY = /^ *(?:Tests:? +(?:\d|no tests).*|No test(?:s| files) found, exiting with code 0)/gm;
const BROKEN_FILE = /^(?:⎯+ Failed Suites \d| +● Test suite failed to run)/m;
const FAILURE = /^ +(?:FAIL .* >|●(?! Console$| Test suite failed)(?: .* ›)?) (.+)$/gm;

/** Reads the summaries of Vitest and Jest. */
export function readVitestOrJest(output: string): TestReport[] {
  return runsIn(output, SUMMARY).map(({ match: { 0: summary, index }, before }) => ({
    at: index,
    passed: amountIn(summary, "passed|expected fail"),
    meantToFail: amountIn(summary, "expected fail"),
    failed: amountIn(summary, "failed"),
    skipped: amountIn(summary, "skipped|todo"),
    tests: failuresIn(before, FAILURE),
    hasBrokenFile: BROKEN_FILE.test(before),
  }));
}

const MOCHA_SUMMARY = /^ +\d+ passing \(\d+\w+\)(?:\n +\d+ (?:pending|failing))*$/gm;
const MOCHA_FAILURE = /^ +\d+\) (.+)$/gm;

export function readMocha(output: string): TestReport[] {
  return runsIn(output, MOCHA_SUMMARY).map(({ match: { 0: summary, index }, before }) => {
    const failures = failuresIn(before, MOCHA_FAILURE);
    const tests = failures.filter(({ name }) => !/^"(?:before|after) \w+" hook/.test(name));
    return {
      at: index,
      passed: amountIn(summary, "passing"),
      failed: Math.max(0, amountIn(summary, "failing") - (failures.length - tests.length)),
      skipped: amountIn(summary, "pending"),
      tests,
      hasBrokenFile: tests.length < failures.length,
    };
  });
}
