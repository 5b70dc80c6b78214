import { runTrial } from "../executor/run-trial.ts";
import type { FinishedTrial, TrialChecks } from "../executor/types.ts";
import { caseName } from "../results/case-name.ts";
import { fingerprintOf } from "../results/fingerprint.ts";
import { baselineOf } from "./baseline-of.ts";
import { type CaseOutcome, erroredOutcome, identityOf } from "./case-result.ts";
import { caseVerdict } from "./case-verdict.ts";
import { duplicateId } from "./define-case.ts";
import { harnessDigest, watchedFiles } from "./harness-digest.ts";
import { trialSpec } from "./trial-spec.ts";
import type { CaseDefinition, TestHost } from "./types.ts";

/** Runs a case's trials one after another, each with its checks, and adds them up. Never rejects. */
export async function runCase(
  definition: CaseDefinition,
  host: TestHost,
  checksOf: (trial: number) => TrialChecks,
): Promise<CaseOutcome> {
  try {
    const name = caseName(definition);
    if (host.once(`owner\0${host.file}\0${name}`, () => host.testId) !== host.testId) throw duplicateId(name);
    // Read before the trials, so that a damaged baseline costs no tokens.
    const baseline = host.plan.survey ? undefined : baselineOf(definition, host);
    const trials: FinishedTrial[] = [];
    while (trials.length < definition.trials && trials.at(-1)?.result.failureClass !== "bad-configuration") {
      if (trials.length > 0) host.signal.throwIfAborted();
      const [spec, checks] = [trialSpec(definition, trials.length, host), checksOf(trials.length)];
      const run = await runnerOf(definition, host);
      trials.push(await run(spec, checks));
    }

    const observed = trials.map(({ result }) => result.observed);
    const models = [...new Set(observed.flatMap((seen) => seen.models))].sort();
    const dependedOn = fingerprintOf(observed, harnessDigest(definition, host, models), host.plan.settings.seed);
    const { harness } = definition.options;
    return {
      ...caseVerdict({ definition, trials, ...dependedOn, baseline }, host),
      watched: harness && watchedFiles(harness, host),
    };
  } catch (error) {
    return erroredOutcome(identityOf(definition), host, error);
  }
}

async function runnerOf(definition: CaseDefinition, host: TestHost): Promise<typeof runTrial> {
  if (host.plan.survey) return (await import("../probe/survey.ts")).surveyed(host);
  return host.plan.paid ? (await import("./journaled.ts")).journaled(definition, host) : runTrial;
}
