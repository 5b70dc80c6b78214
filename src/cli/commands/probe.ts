import { probeText } from "../../probe/probe-report.ts";
import { exitCodeOf } from "../../results/exit-code.ts";
import { print, withStdoutKept } from "../output.ts";
import { type ProbeOptions, runProbe } from "../run-probe.ts";
import type { RunFlags } from "./run.ts";

type Flags = ProbeOptions & Pick<RunFlags, "id" | "tag" | "json">;

export async function run(files: string[], { id, tag, json, ...flags }: Flags): Promise<number> {
  const report = await withStdoutKept(() => runProbe({ ...flags, files, ids: id, tags: tag }));
  print({ json }, report, () => probeText(report));
  return report.verdict === "inconclusive" ? exitCodeOf("inconclusive") : 0;
}
