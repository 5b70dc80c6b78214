/** The share of tests that passed, from the last summary of node:test, Vitest, Jest, pytest or cargo in `output`. */
export function testShare(output: string): number | undefined {
  const { passed, total } = nodeSummary(output) ?? lineSummary(output);
  return total > 0 ? passed / total : undefined;
}

interface Counts {
  passed: number;
  /** Skipped tests count, so that skipping one earns nothing. */
  total: number;
}

function nodeSummary(output: string): Counts | undefined {
  const match = [...output.matchAll(/^[#ℹ] tests (\d+)\r?\n(?:[#ℹ] suites \d+\r?\n)?[#ℹ] pass (\d+)/gm)].at(-1);
  return match && { passed: Number(match[2]), total: Number(match[1]) };
}

function lineSummary(output: string): Counts {
  const lines = output.split("\n").map((line) => line.trim());
  const cargo = lines.filter((line) => line.startsWith("test result: "));
  const last = lines.findLast((line) => /^Tests:? +\d|^(=+ )?\d+ (passed|failed|error).* in [\d.]+s/.test(line));
  const summary = cargo.length > 0 ? cargo.join(" ") : (last ?? "");
  const counts = { passed: 0, total: 0 };
  for (const [, amount, word] of summary.matchAll(/\b(\d+) (passed|failed|errors?|skipped|ignored|todo)\b/g)) {
    counts.total += Number(amount);
    if (word === "passed") counts.passed += Number(amount);
  }
  return counts;
}
