import { Acceptances, acceptancesDir } from "../cassette/changes/acceptances.ts";
import type { Cassette } from "../cassette/types.ts";
import type { Fault } from "../faults/schema.ts";
import { hostPattern } from "../network/hosts.ts";
import type { Routing, ScriptSource } from "../network/recorder/types.ts";
import { configError } from "../shared/errors.ts";
import { isPaid, isUnrecorded } from "../shared/modes.ts";
import { commandFor, type Trial } from "./trial.ts";

/** Where the calls of a trial's first execution go. */
export async function routingOf(trial: Trial, cassette: Cassette | undefined): Promise<Routing> {
  const { id, script, log, options, settings } = trial;
  const { billed, other, offPolicy } = trial.rules;
  // A scripted recording and a real one are never mixed.
  const canContinue = script === cassette?.scripted;
  // The advice is heal, since record would pay again for a stopped recording, and for the test's other cassettes.
  const missing = `${trial.isSetup ? "It" : `The case "${id}"`} has no cassette: ${trial.shown(trial.cassettePath)} is missing.\nRecord it once:`;
  return {
    caseId: id,
    cassette,
    billed: { ...billed, replay: billed.replay && (canContinue || !billed.live) },
    other: { ...other, replay: other.replay && (canContinue || !other.live) },
    onMismatch: offPolicy && "ablate",
    // Nothing would mark the cases as stale that rest on a set-up's old replies.
    acceptances: trial.isSetup ? undefined : new Acceptances(acceptancesDir(settings.cassettesDir), trial.shown),
    renewsStale: billed.live && (settings.healStale === true || !settings.allowStale),
    script: await scriptOf(trial, !billed.live && cassette !== undefined),
    faults: options.faults?.length ? await faultsOf(options.faults) : undefined,
    connectsAnywhere: isUnrecorded(settings.mode) && other.live,
    noCassette: (cassette ?? script ?? log) ? undefined : configError(`${missing}\n  ${commandFor(trial, "heal")}`),
    handlers: options.handlers ?? [],
    allowed: hostPattern([...settings.allowHosts, ...(options.allowHosts ?? [])]),
    spending: trial.spending,
    samples: trial.rules.samples,
    // What a set-up builds, such as a client, is for live cases too.
    setup: trial.isSetup && { isInPaidRun: isPaid(settings.mode) },
    hidesKeys: trial.isInPaidRun && !billed.live && !other.live && !trial.rules.samples && !trial.isSetup,
    watch: trial.watch,
  };
}

async function faultsOf(faults: Fault[]): Promise<Routing["faults"]> {
  const { Injector } = await import("../faults/injector.ts");
  return (log) => new Injector(faults, log);
}

/** The same routing, going on from a recording that was stopped. No check replay has shown its volatile values. */
export function goingOnFrom(routing: Routing, cassette: Cassette, isUnchanged: boolean): Routing {
  const { billed, other } = routing;
  return {
    ...routing,
    cassette,
    billed: { ...billed, replay: true },
    other: { ...other, replay: other.replay || other.save },
    onMismatch: isUnchanged ? "learn" : undefined,
    isResumed: true,
  };
}

/** The case's script or log, from its start. A script's cassette takes the place of the script. */
export async function scriptOf(
  { options, log, shown }: Trial,
  hasCassette: boolean,
): Promise<ScriptSource | undefined> {
  const { script, harness } = options;
  if (log && harness) {
    const { logModel } = await import("../logs/log-model.ts");
    return { ...(await logModel(log, shown(log))), answersJudges: false };
  }
  if (!script || hasCassette) return undefined;
  const { scriptedModel } = await import("../protocols/script.ts");
  return { standIn: scriptedModel(script), paths: {}, answersJudges: true };
}
