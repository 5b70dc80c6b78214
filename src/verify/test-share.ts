const NODE_SUMMARY = /^[#ℹ] tests (\d+)\r?\n(?:[#ℹ] suites \d+\r?\n)?[#ℹ] pass (\d+)/gm;
/** Of Vitest and Jest, of pytest, and of cargo. */
const LINE_SUMMARY = /^ *(?:Tests:? +\d|(?:=+ )?\d+ (?:passed|failed|error).* in [\d.]+s|test result: ).*/gm;
const COUNT = /\b(\d+) (passed|expected fail|failed|errors?|skipped|ignored|todo)\b/g;
/** As Vitest, Jest, and node:test's two reporters say it. */
const BROKEN_FILE = /^(?:⎯+ Failed Suites \d| +● Test suite failed to run| +(?:error: )?'test failed'$)/m;

/**
 * The share of tests that passed, from the last summary of node:test, Vitest, Jest, pytest or cargo in `output`.
 * Skipped tests count, so that skipping one earns nothing.
 */
export function testShare(output: string): number | undefined {
  const node = [...output.matchAll(NODE_SUMMARY)].at(-1);
  const lines = [...output.matchAll(LINE_SUMMARY)];
  const last = lines.at(-1);
  if (node && node.index > (last?.index ?? -1))
    return Number(node[1]) > 0 ? Number(node[2]) / Number(node[1]) : undefined;

  // Cargo prints a summary for each test program.
  const summaries = lines.filter((line) => line === last || (isCargo(last![0]) && isCargo(line[0])));
  let [passed, total] = [0, 0];
  for (const [, amount, word] of summaries.join(" ").matchAll(COUNT)) {
    total += Number(amount);
    if (word === "passed" || word === "expected fail") passed += Number(amount);
  }
  // Like node:test, this counts what did not load as a failed test.
  return total > 0 ? passed / (total + Number(hasBrokenFile(output))) : undefined;
}

/** Whether a test file failed as a whole, so that nobody counted its tests. */
export function hasBrokenFile(output: string): boolean {
  return BROKEN_FILE.test(output);
}

function isCargo(line: string): boolean {
  return line.includes("test result: ");
}
