import type { Report } from "../results/types.ts";
import { runProject } from "../vitest/node-api.ts";
import { type RunRequest, runRequestSchema } from "../vitest/run-request.ts";
import { type BenchmarkOptions, checkOptions } from "./run-options.ts";

/** Runs the cases once. `more` holds what a command asks for beside a user's options. */
export async function runCases(options: BenchmarkOptions, more: RunRequest = {}): Promise<Report> {
  const checked = checkOptions(options);
  const request = { ...runRequestSchema.parse(checked), quiet: checked.quiet ?? true, ...more };
  return (await runProject(checked, request)).report;
}
