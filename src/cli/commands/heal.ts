import * as z from "zod/mini";
import { shuffled } from "../../probe/sample.ts";
import { healedWith } from "../../probe/shared-recordings.ts";
import { describeSpend, spendOf } from "../../probe/spend.ts";
import type { SurveyedTrial } from "../../probe/types.ts";
import { configError } from "../../shared/errors.ts";
import { parseOptions } from "../../shared/options.ts";
import { positiveInteger } from "../../shared/schemas.ts";
import { count, shorten } from "../../shared/text.ts";
import { print, withStdoutKept } from "../output.ts";
import { checkOptions } from "../run-options.ts";
import { onlyTestsOf, runSurvey, type Surveyed } from "../run-survey.ts";
import { optionsOf, runAndPrint, type RunFlags } from "./run.ts";

interface Flags extends RunFlags {
  dryRun?: boolean;
  stale?: boolean;
  sample?: number;
  seed?: number;
}

const samplingSchema = z.strictObject({ sample: z.optional(positiveInteger), seed: z.optional(z.int()) });

export async function run(files: string[], { dryRun, stale, sample, seed, ...flags }: Flags): Promise<number> {
  parseOptions("retread heal", samplingSchema, { sample, seed });
  const options = checkOptions({ ...optionsOf(files, flags), mode: "heal" });
  if (seed !== undefined && sample === undefined) throw configError("--seed chooses the cases of --sample. Give both.");
  if (!dryRun && sample === undefined) return runAndPrint(options, flags, { healStale: stale });
  if (options.shard) throw configError("--dry-run and --sample look at all the cases, so they cannot go with --shard.");

  const found = await withStdoutKept(() => runSurvey(options, { survey: { withChecks: true } }));
  const { settings } = found;
  const takesStale = stale === true || !settings.allowStale;
  const due = found.trials.filter(({ state }) => state !== "current" && (takesStale || state !== "stale"));
  const paying = due.filter((trial) => !healedWith(trial, due));
  const ids = new Set(shuffled(idsOf(paying), seed ?? settings.seed, String).slice(0, sample));
  const chosen = paying.filter(({ id }) => ids.has(id));
  if (!dryRun && chosen.length > 0) {
    // The cases that share a renewed recording run too, so that their baselines follow it.
    const sharing = due.filter((trial) => healedWith(trial, chosen));
    return runAndPrint(options, flags, { healStale: stale, only: onlyTestsOf([...chosen, ...sharing], found) });
  }
  printEstimate(chosen, found, { takesStale, json: flags.json });
  return 0;
}

function idsOf(trials: SurveyedTrial[]): string[] {
  return [...new Set(trials.map(({ id }) => id))];
}

function printEstimate(
  chosen: SurveyedTrial[],
  { trials, settings }: Surveyed,
  { takesStale, json }: { takesStale: boolean; json?: boolean },
): void {
  const spend = spendOf(
    chosen.flatMap(({ bills }) => (takesStale ? bills.withStale : bills.changed)),
    settings.prices,
  );
  const cases = idsOf(chosen);
  const unrecorded = idsOf(chosen.filter(({ state }) => state === "unrecorded"));
  const stale = takesStale ? [] : idsOf(trials.filter(({ state }) => state === "stale"));
  const broken = trials.filter(({ state, problem }) => problem && state === "current");
  const listed = (ids: string[]): string => `${count(ids.length, "case")} (${shorten(ids.join(", "), 200)})`;
  const costUsd = unrecorded.length > 0 ? undefined : spend.costUsd;
  print({ json }, { ...spend, costUsd, cases, unrecorded, stale, broken: idsOf(broken) }, () =>
    [
      cases.length === 0 ? "No case needs recording." : `heal would record ${listed(cases)}.`,
      cases.length > unrecorded.length && `Going by the old recordings, that takes about ${describeSpend(spend)}.`,
      unrecorded.length > 0 && `Not counted, because there is no recording to go by: ${listed(unrecorded)}.`,
      broken.length > 0 && `Not counted, because the replay broke: ${listed(idsOf(broken))}. ${broken[0]!.problem}`,
      stale.length > 0 && `Stale, and recorded only with --stale: ${listed(stale)}.`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
}
