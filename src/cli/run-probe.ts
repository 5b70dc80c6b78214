import * as z from "zod/mini";
import { overridableSettings } from "../executor/settings.ts";
import { probeReport, type ProbeReport } from "../probe/probe-report.ts";
import { sampleSteps } from "../probe/sample.ts";
import { distinctSteps } from "../probe/shared-recordings.ts";
import type { SurveyedTrial } from "../probe/types.ts";
import { addProbe } from "../report/add-probe.ts";
import { caseName } from "../results/case-name.ts";
import { configError } from "../shared/errors.ts";
import { parseOptions } from "../shared/options.ts";
import { positiveInteger, strictObject, text } from "../shared/schemas.ts";
import { count, shellWord } from "../shared/text.ts";
import { projectChoiceSchema, runRequestSchema, vitestOptionsSchema } from "../vitest/run-request.ts";
import { onlyTestsOf, runSurvey } from "./run-survey.ts";

const { gate: _gatesNothing, ...limits } = overridableSettings;

const probeOptionsSchema = strictObject({
  ...projectChoiceSchema.shape,
  ...limits,
  ids: runRequestSchema.shape.ids,
  tags: runRequestSchema.shape.tags,
  maxWorkers: vitestOptionsSchema.shape.maxWorkers,
  /** Chooses the sample. Default: the project's `seed`. */
  seed: z.optional(z.int()),
  /** How many steps to ask about. Default 80, and at most a third of a case's. */
  steps: z.optional(positiveInteger),
  /** Sends the current requests to this model of the same provider. */
  model: z.optional(text),
});

/**
 * What `runProbe` takes.
 *
 * @example
 * const options: ProbeOptions = { steps: 40, maxTokens: 500_000 };
 */
export type ProbeOptions = z.input<typeof probeOptionsSchema>;

/** A run with a budget has a lower default of its own. */
const CONCURRENCY = 8;

/**
 * Asks the live model, at a sample of recorded steps, whether it now acts differently, as `retread probe` does.
 *
 * @example
 * const { verdict, steps } = await runProbe({ maxTokens: 500_000 });
 */
export async function runProbe(given: ProbeOptions = {}): Promise<ProbeReport> {
  const { seed: chosenSeed, steps: size, model, ...options } = parseOptions("the probe", probeOptionsSchema, given);
  const found = await runSurvey(options, { survey: {} });
  const { settings } = found;
  const seed = chosenSeed ?? settings.seed;
  const all = distinctSteps(found.trials).map((step) => ({ ...step, id: step.trial.id }));
  const gaps = gapsOf(found.trials);
  if (all.length === 0) {
    throw configError(
      [
        "No recorded step of a live model was reached, so there is nothing to probe.",
        ...gaps,
        ...leftOut(found.trials),
      ].join("\n"),
    );
  }
  const changed = all.filter(({ isChanged }) => isChanged);
  const sample = sampleSteps(model === undefined && changed.length > 0 ? changed : all, { seed, size });

  const { maxTokens = settings.maxTokens, maxCostUsd = settings.maxCostUsd } = options;
  const maxConcurrency =
    options.maxConcurrency ?? settings.maxConcurrency ?? ((maxTokens ?? maxCostUsd) ? undefined : CONCURRENCY);
  const { trials } = await runSurvey(options, {
    mode: "probe",
    maxTokens,
    maxCostUsd,
    maxConcurrency,
    only: onlyTestsOf(
      sample.map(({ trial }) => trial),
      found,
    ),
    survey: { sample: sample.map(({ key }) => key), model },
  });

  const scope =
    changed.length === 0
      ? "No request differs from its recording, so both sides were sent the same."
      : `The sample is of the ${count(changed.length, "step")} whose request changed, out of ${count(all.length, "step")}.`;
  const notes = [model === undefined ? scope : `The current requests went to ${model}.`, ...leftOut(found.trials)];
  const healCommand = model === undefined ? healCommandOf(options) : undefined;
  const report = probeReport({
    trials,
    sampled: sample.length,
    gaps,
    notes,
    seed,
    prices: settings.prices,
    healCommand,
  });
  addProbe(settings.outputDir, report);
  return report;
}

/** The steps that a replay did not reach are those that a change is most likely to have moved. */
function gapsOf(trials: SurveyedTrial[]): string[] {
  const stopped = trials.filter(({ problem, isStandIn }) => problem && !isStandIn);
  const [first] = stopped;
  return first
    ? [`${count(casesIn(stopped), "case")} did not replay to the end, such as ${caseName(first)}: ${first.problem}`]
    : [];
}

function leftOut(trials: SurveyedTrial[]): string[] {
  const reasons = {
    "with no cassette": trials.filter(({ state }) => state === "unrecorded"),
    "answered by a scripted model or a log": trials.filter(({ isStandIn }) => isStandIn),
  };
  return Object.entries(reasons).flatMap(([reason, some]) =>
    some.length > 0 ? `Left out: ${count(casesIn(some), "case")} ${reason}.` : [],
  );
}

function casesIn(trials: SurveyedTrial[]): number {
  return new Set(trials.map(({ id }) => id)).size;
}

/** With `--stale`, because the change may be one that has been accepted. */
function healCommandOf({ root, config, project }: ProbeOptions): string {
  const flags = Object.entries({ root, config, project }).flatMap(([name, value]) =>
    value ? `--${name} ${shellWord(value)}` : [],
  );
  return ["npx retread heal --stale", ...flags].join(" ");
}
