import { resolve } from "node:path";
import { acceptanceNames, acceptancesDir } from "../../cassette/changes/acceptances.ts";
import type { TrialResult } from "../../executor/types.ts";
import { unneededAcceptances } from "../../results/unneeded-acceptances.ts";
import type { ProjectOptions, ProjectTest } from "../../vitest/node-api.ts";
import { replayQuietly } from "../replay-quietly.ts";

/** The acceptances that no recording needs, which only a replay can show, and the folders for which it could not. */
export async function sortAcceptances(
  tests: ProjectTest[],
  orphans: string[],
  options: ProjectOptions,
): Promise<{ unneeded: string[]; unknown: string[] }> {
  const [unneeded, unknown]: [string[], string[]] = [[], []];
  for (const cassettesDir of new Set(tests.map(({ settings }) => settings.cassettesDir))) {
    if (acceptanceNames(acceptancesDir(cassettesDir)).length === 0) continue;
    const sharing = tests.filter(({ settings }) => settings.cassettesDir === cassettesDir);
    const trials: TrialResult[] = [];
    for (const [project, root] of new Map(sharing.map((test) => [test.project, test.settings.root]))) {
      const { report } = await replayQuietly({ ...options, project });
      for (const trial of report.cases.flatMap((result) => result.trials))
        trials.push({ ...trial, cassette: trial.cassette && resolve(root, trial.cassette) });
    }
    const found = unneededAcceptances(trials, sharing[0]!.settings, orphans);
    if (found) unneeded.push(...found);
    else unknown.push(acceptancesDir(cassettesDir));
  }
  return { unneeded, unknown };
}
