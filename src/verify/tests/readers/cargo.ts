import { amountIn, type TestOutcome, type TestReport } from "../report.ts";

const START = /^running \d+ tests?$/gm;
const SUMMARY = /^test result: .*/gm;
const RESULT = /^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/gm;
const OUTCOMES: Record<string, TestOutcome> = { ok: "passed", FAILED: "failed", ignored: "skipped" };

/** Reads `cargo test`, which prints a summary for each test program. */
export function readCargo(output: string): TestReport[] {
  const summaries = [...output.matchAll(SUMMARY)];
  const started = output.match(START)?.length ?? 0;
  if (summaries.length === 0 && !(started > 0 && /^ +Running \S/m.test(output))) return [];
  const all = summaries.join(" ");
  // Without --no-fail-fast, the programs after the first that fails are never run.
  const hasStopped = /^error: test failed/m.test(output) && !/^error: \d+ targets? failed/m.test(output);
  return [
    {
      at: summaries.at(-1)?.index ?? output.length,
      passed: amountIn(all, "passed"),
      failed: amountIn(all, "failed"),
      skipped: amountIn(all, "ignored"),
      tests: [...output.matchAll(RESULT)].map(([, path, word]) => ({
        name: path!.split("::").at(-1)!,
        groups: path!.split("::").slice(0, -1),
        outcome: OUTCOMES[word!]!,
      })),
      endedEarly: hasStopped || started > summaries.length,
    },
  ];
}
