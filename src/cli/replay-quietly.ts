import type { RunSettings } from "../executor/settings.ts";
import type { Report } from "../results/types.ts";
import { runProject } from "../vitest/node-api.ts";
import { withStdoutKept } from "./output.ts";
import { type BenchmarkOptions, checkOptions } from "./run-options.ts";

/** Replays the cases for a command that needs their results. It writes no report, baseline or cassette. */
export async function replayQuietly(
  options: BenchmarkOptions,
): Promise<{ report: Report; settings: RunSettings | undefined }> {
  const checked = checkOptions(options);
  const request = { ids: checked.ids, tags: checked.tags, mode: "replay", quiet: true, unreported: true } as const;
  const { report, tests } = await withStdoutKept(() => runProject(checked, request));
  return { report, settings: tests[0]?.settings };
}
