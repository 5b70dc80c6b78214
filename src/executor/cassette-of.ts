import { parseCassette } from "../cassette/format/read-cassette.ts";
import { cassetteText } from "../cassette/format/write-cassette.ts";
import { CASSETTE_BYTES } from "../cassette/limits.ts";
import { withSpare } from "../cassette/spare.ts";
import { toExchanges } from "../cassette/to-exchanges.ts";
import { type Call, type Cassette, type Exchange, isBilled } from "../cassette/types.ts";
import { factsOfRun } from "../cassette/volatile/volatile-facts.ts";
import { CHANNELS } from "../network/channels/index.ts";
import { applyEdits } from "../shared/edits.ts";
import { configError, type RetreadError } from "../shared/errors.ts";
import { mapStrings } from "../shared/json.ts";
import type { Execution } from "./execution.ts";
import { keptPath } from "./kept-recording.ts";
import { outputTexts } from "./outputs.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Trial } from "./trial.ts";

/** The calls that belong in a cassette. Handlers, allowed hosts and a log answer again in every run. */
export function recordedCalls({ recorder, trial }: Execution): Call[] {
  return recorder.calls.filter((call) =>
    call.source === "live"
      ? isBilled(call) || trial.rules.other.save
      : call.source === "cassette" || (call.source === "script" && !trial.log),
  );
}

/** Some of an execution's calls, and the exchanges that they take over from the cassette that it began with. */
export interface Recorded {
  calls: readonly Call[];
  spare: readonly Exchange[];
}

/** The cassette that they make, as a later run would read it. */
export function cassetteOf(execution: Execution, recorded: Recorded, run?: HarnessRun): Cassette {
  const { shown, cassettePath } = execution.trial;
  const fix = "This is a fault in Retread. Please report it.";
  return parseCassette(recordingText(execution, recorded, run), {
    shownAs: shown(cassettePath),
    fix,
    channels: CHANNELS,
  });
}

/** Throws when the text is too large for a cassette. */
export function recordingText(
  { trial, recorder: { volatile, routing, timers } }: Execution,
  { calls, spare }: Recorded,
  run?: HarnessRun,
): string {
  const old = calls.some(({ source, kind }) => source === "cassette" && kind === "model")
    ? routing.cassette
    : undefined;
  const scripted = trial.script ?? old?.scripted;
  const { exchanges, addresses, naming } = toExchanges(calls, volatile, scripted !== undefined);
  const outputs = run ? outputTexts(run) : [];
  for (const output of outputs) naming.noteOutput(output);
  const { stored: secrets, values } = naming.finish(
    () => JSON.stringify(exchanges.map(({ request }) => request)),
    spare.length > 0,
  );
  trial.namedSecrets.clear();
  for (const [name, value] of values) trial.namedSecrets.set(name, value);
  const facts = factsOfRun(volatile, addresses, outputs, old?.volatile);
  // The spare exchanges hold the old recording's ids, some of which this run has its own for.
  const { pairs, toCurrent } = volatile.renamings;
  const rename = (text: string): string => applyEdits(text, toCurrent(text));
  const renamed = spare.map((each) =>
    pairs.size > 0
      ? { ...each, request: mapStrings(each.request, rename), reply: mapStrings(each.reply, rename) }
      : each,
  );
  const unmet = spare.length > 0 ? routing.cassette!.volatile.ids.filter((id) => !pairs.has(id)) : [];
  try {
    const text = cassetteText({
      case: { id: trial.id, file: trial.shown(trial.file) },
      scripted,
      secrets,
      clock: {
        ...volatile.clock.toRecorded(),
        longTimers: timers.hasLongOnes || undefined,
        unpinned: old?.format === 1 ? undefined : old?.clock.unpinned,
      },
      volatile: { ...facts, ids: [...facts.ids, ...unmet] },
      exchanges: withSpare(exchanges, renamed, scripted !== undefined),
    });
    if (Buffer.byteLength(text) <= CASSETTE_BYTES) return text;
  } catch (error) {
    // A string has a limit of its own, a little above the cassette's.
    if (!(error instanceof RangeError && error.message === "Invalid string length")) throw error;
  }
  throw tooLarge(trial);
}

export function tooLarge(trial: Trial): RetreadError {
  return configError(
    `The recording of "${trial.id}" was stopped at a cassette's limit of ${CASSETTE_BYTES / 2 ** 20} MiB. As much as fits is kept in ${trial.shown(keptPath(trial))}.\n` +
      "Split the case, or list the host of its large replies in allowHosts. Then go on with heal.",
  );
}
