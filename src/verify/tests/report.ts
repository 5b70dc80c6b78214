export type TestOutcome = "passed" | "failed" | "skipped";

export interface NamedTest {
  name: string;
  outcome: TestOutcome;
  /** The suites, classes or modules around it, outermost first. */
  groups?: string[];
  /** Relative to the workspace. */
  file?: string;
}

/** What one run of a test runner said of its tests. */
export interface TestReport extends Record<TestOutcome, number> {
  /** Where its summary stands in the output. */
  at: number;
  /** Of those that passed, the ones that are marked as meant to fail. */
  meantToFail?: number;
  /** The tests that it named. Some runners' output names only those that failed. */
  tests: NamedTest[];
  /** A test file failed as a whole, so that nobody counted its tests. */
  hasBrokenFile?: boolean;
  /** The runner stopped before its last test. */
  endedEarly?: boolean;
  /** It was read from a file, which the runner writes whatever becomes of its output. */
  isFromFile?: boolean;
}

export function countsOf(tests: TestReport["tests"]): Record<TestOutcome, number> {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { outcome } of tests) counts[outcome]++;
  return counts;
}

/** Reads a summary such as "1 failed, 2 passed". `words` is a pattern for the words to add up. */
export function amountIn(summary: string, words: string): number {
  const amounts = summary.matchAll(new RegExp(String.raw`\b(\d+) (?:${words})\b`, "g"));
  return [...amounts].reduce((sum, [, amount]) => sum + Number(amount), 0);
}

/** The failed tests, each once, whose names `pattern` captures. */
export function failuresIn(output: string, pattern: RegExp): TestReport["tests"] {
  const names = new Set([...output.matchAll(pattern)].map((match) => match[1]!.trim()));
  return [...names].map((name) => ({ name, outcome: "failed" }));
}

/** Each match of `summary`, with the output since the one before. */
export function runsIn(output: string, summary: RegExp): { match: RegExpExecArray; before: string }[] {
  return [...output.matchAll(summary)].map((match, index, all) => ({
    match,
    before: output.slice(all[index - 1]?.index ?? 0, match.index),
  }));
}

/** How many tests ran and had to pass. */
export function testsRun(reports: readonly TestReport[]): number {
  return reports.reduce((sum, { passed, failed, meantToFail = 0 }) => sum + passed + failed - meantToFail, 0);
}

/**
 * The share of tests that passed in the last report. Skipped tests count, and so do `missing` ones, so that taking a
 * test away earns nothing.
 */
export function testShare(reports: readonly TestReport[], missing = 0): number | undefined {
  const last = reports.at(-1);
  if (!last || last.endedEarly) return undefined;
  const total = last.passed + last.failed + Math.max(last.skipped, missing);
  // Like node:test, this counts what did not load as a failed test.
  return total > 0 ? last.passed / (total + Number(last.hasBrokenFile ?? false)) : undefined;
}
