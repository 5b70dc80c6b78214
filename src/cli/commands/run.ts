import { modeName } from "../../shared/modes.ts";
import { storedReport } from "../../report/stored-report.ts";
import { jsonText, withStdoutKept } from "../output.ts";
import { type BenchmarkOptions, runBenchmark } from "../sdk.ts";

export interface RunFlags extends Omit<BenchmarkOptions, "ids" | "tags" | "reporters"> {
  id?: string[];
  tag?: string[];
  reporter?: string[];
  json?: boolean;
}

export async function run(files: string[], { id, tag, reporter, json, ...flags }: RunFlags): Promise<number> {
  const mode = (flags.mode && modeName(flags.mode)) as RunFlags["mode"];
  const options = { ...flags, mode, files, ids: id, tags: tag, reporters: reporter, quiet: false };
  const report = await (json ? withStdoutKept(() => runBenchmark(options)) : runBenchmark(options));
  if (json) console.log(jsonText(storedReport(report)));
  return report.summary.exitCode;
}
