import type { Report } from "../results/types.ts";
import { runCases } from "./run-cases.ts";
import type { BenchmarkOptions } from "./run-options.ts";

export type { TrialResult } from "../executor/types.ts";
export type { Mode } from "../shared/modes.ts";
export type { CaseResult, Estimate, Report, Summary } from "../results/types.ts";
export type { BenchmarkOptions };
export type { ProbedStep, ProbeReport } from "../probe/probe-report.ts";
export { type ProbeOptions, runProbe } from "./run-probe.ts";

/**
 * Runs the project's cases once, as `retread run` does, and returns the report. Failed cases are in the report, whose
 * `summary.exitCode` is the verdict; the promise rejects only when the run could not start.
 *
 * @example
 * const { summary } = await runBenchmark({ tags: ["smoke"], baseline: "main" });
 */
export async function runBenchmark(options: BenchmarkOptions = {}): Promise<Report> {
  return runCases(options);
}
