import { existsSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import type { TestHost } from "../cases/types.ts";
import { asCall } from "../cassette/as-call.ts";
import { billReader } from "../cassette/bill.ts";
import { isStale } from "../cassette/changes/drift.ts";
import { isAnswer } from "../cassette/steps/step.ts";
import { type Call, type Cassette, partyOf } from "../cassette/types.ts";
import { runTrial } from "../executor/run-trial.ts";
import { trialOf } from "../executor/trial.ts";
import type { TrialResult, TrialSpec } from "../executor/types.ts";
import { withNetwork } from "../network/context.ts";
import type { WatchedCall } from "../network/recorder/types.ts";
import { digest } from "../shared/digest.ts";
import type { Bill } from "../trajectory/types.ts";
import { askStep } from "./ask-step.ts";
import type { SurveyedStep, SurveyedTrial } from "./types.ts";

/** The trials of one case file that have been surveyed. Their live calls may still be under way. */
export function surveysOf({ once }: Pick<TestHost, "once">, file: string): Map<string, Promise<SurveyedTrial>> {
  return once(`survey\0${file}`, () => new Map());
}

/** `runTrial` for a survey. It does not wait for the sampled steps' replies, so that the next case's go out beside them. */
export function surveyed(host: TestHost): typeof runTrial {
  return async (spec, checks) => {
    const watched: WatchedCall[] = [];
    // A plain test is waiting for its trajectory.
    const runsChecks = host.plan.survey!.withChecks || checks.needsNoTimeout;
    const finished = await runTrial(
      { ...spec, watch: (each) => watched.push(each) },
      runsChecks ? checks : { run() {} },
    );
    const { result } = finished;
    if (result.keptWorkspace) rmSync(dirname(result.keptWorkspace), { recursive: true, force: true });
    const surveys = surveysOf(host, host.file);
    const name = JSON.stringify([spec.id, spec.variant, spec.trial]);
    // An ablation has no recording of its own, and a retry must not pay again.
    if (spec.recordingOf === undefined && !surveys.has(name))
      surveys.set(
        name,
        withNetwork(null, () => surveyOf(name, spec, result, watched, host)),
      );
    return finished;
  };
}

async function surveyOf(
  name: string,
  spec: TrialSpec,
  result: TrialResult,
  watched: WatchedCall[],
  host: TestHost,
): Promise<SurveyedTrial> {
  const { id, variant, trial, recordedCase, settings, spending, options } = spec;
  const { files, cassettePath } = trialOf(spec);
  const { sample = [], model } = host.plan.survey!;
  const isStandIn = result.scripted || result.log !== undefined;
  const steps = (isStandIn ? [] : watched.filter(isStep)).map(async (each, index): Promise<SurveyedStep> => {
    const key = `${name}${each.call.exchange!.index}`;
    const step = {
      key,
      question: questionOf(each.call, files.plain),
      step: index + 1,
      isChanged: each.call.drift !== undefined,
    };
    return sample.includes(key) ? { ...step, asked: await askStep(each, { ...settings, spending, model }) } : step;
  });

  const calls = watched.map(({ call }) => call);
  const cassette = watched[0]?.volatile.cassette;
  const hasDiverged = result.failureClass === "divergence";
  const isMiss = (call: Call): boolean => call.offPolicy === true || (hasDiverged && !call.source);
  const billsFrom = (isFirst: (call: Call) => boolean): Bill[] =>
    isStandIn ? [] : billsAfter(cassette, calls, isFirst);
  const isUnrecorded = !isStandIn && !options.script && !existsSync(cassettePath);
  const isChanged = hasDiverged || result.offPolicy !== undefined;
  const isOutdated = calls.some(isStale) && !isChanged;
  const isCutShort = result.score === undefined || result.failureClass === "timeout";
  return {
    id,
    variant,
    trial,
    recordedCase,
    hasOwnCassette: recordedCase === undefined || cassettePath !== files.plain,
    file: host.file,
    test: host.name,
    state: isUnrecorded ? "unrecorded" : isChanged ? "changed" : isOutdated ? "stale" : "current",
    problem: isCutShort && !isUnrecorded ? result.message?.split("\n", 1)[0] : undefined,
    isStandIn,
    bills: { changed: billsFrom(isMiss), withStale: billsFrom((call) => isMiss(call) || isStale(call)) },
    steps: await Promise.all(steps),
  };
}

function questionOf({ exchange, drift }: Call, recording: string): string {
  const edits = drift && [drift.changes.map(({ id }) => id), drift.acceptances];
  return digest(JSON.stringify([recording, exchange!.index, exchange!.request, exchange!.digest, edits]));
}

/** Whether a call is one of the agent's steps, answered from the cassette, that could be sent again. */
function isStep({ call, outgoing }: WatchedCall): boolean {
  const { exchange, decoded, channel, request, rules } = call;
  if (!exchange || !decoded || partyOf(call) !== "agent" || !outgoing.remote?.again) return false;
  return !channel.isRead(request) && !rules.isOptional(call) && isAnswer(call, decoded);
}

/** What the recording paid for all but the exchanges that were served before the first call that `isFirst`. */
function billsAfter(cassette: Cassette | undefined, calls: Call[], isFirst: (call: Call) => boolean): Bill[] {
  const first = calls.findIndex(isFirst);
  if (!cassette || first === -1) return [];
  const kept = new Set(calls.slice(0, first).map(({ exchange }) => exchange));
  const billOf = billReader();
  return cassette.exchanges.flatMap((exchange) => (kept.has(exchange) ? [] : (billOf(asCall(exchange)) ?? [])));
}
