import type { Report } from "../results/types.ts";
import { runProject } from "../vitest/node-api.ts";
import { runRequestSchema } from "../vitest/run-request.ts";
import { type BenchmarkOptions, checkOptions } from "./run-options.ts";

export type { TrialResult } from "../executor/types.ts";
export type { Mode } from "../shared/modes.ts";
export type { CaseResult, Estimate, Report, Summary } from "../results/types.ts";
export type { BenchmarkOptions };

/**
 * Runs the project's cases once, as `retread run` does, and returns the report. Failed cases are in the report, whose
 * `summary.exitCode` is the verdict; the promise rejects only when the run could not start.
 *
 * @example
 * const { summary } = await runBenchmark({ tags: ["smoke"], baseline: "main" });
 */
export async function runBenchmark(options: BenchmarkOptions = {}): Promise<Report> {
  const checked = checkOptions(options);
  return (await runProject(checked, { ...runRequestSchema.parse(checked), quiet: checked.quiet ?? true })).report;
}
