import { modeName } from "../../shared/modes.ts";
import { storedReport } from "../../report/stored-report.ts";
import type { RunRequest } from "../../vitest/run-request.ts";
import { jsonText, withStdoutKept } from "../output.ts";
import { runCases } from "../run-cases.ts";
import type { BenchmarkOptions } from "../run-options.ts";

export interface RunFlags extends Omit<BenchmarkOptions, "ids" | "tags" | "reporters"> {
  id?: string[];
  tag?: string[];
  reporter?: string[];
  json?: boolean;
}

export function run(files: string[], flags: RunFlags): Promise<number> {
  return runAndPrint(optionsOf(files, flags), flags);
}

export function optionsOf(
  files: string[],
  { id, tag, reporter, json: _printed, ...flags }: RunFlags,
): BenchmarkOptions {
  const mode = (flags.mode && modeName(flags.mode)) as RunFlags["mode"];
  return { ...flags, mode, files, ids: id, tags: tag, reporters: reporter, quiet: false };
}

export async function runAndPrint(options: BenchmarkOptions, { json }: RunFlags, more?: RunRequest): Promise<number> {
  const report = await (json ? withStdoutKept(() => runCases(options, more)) : runCases(options, more));
  if (json) console.log(jsonText(storedReport(report)));
  return report.summary.exitCode;
}
