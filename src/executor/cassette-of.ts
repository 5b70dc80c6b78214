import { parseCassette } from "../cassette/format/read-cassette.ts";
import { cassetteText } from "../cassette/format/write-cassette.ts";
import { CASSETTE_BYTES } from "../cassette/limits.ts";
import { toExchanges } from "../cassette/to-exchanges.ts";
import { type Call, type Cassette, isBilled } from "../cassette/types.ts";
import { factsOfRun } from "../cassette/volatile/volatile-facts.ts";
import { CHANNELS } from "../network/channels/index.ts";
import { configError } from "../shared/errors.ts";
import type { Execution } from "./execution.ts";
import { outputTexts } from "./outputs.ts";
import type { HarnessRun } from "./run-harness.ts";

/** The calls that belong in a cassette. Handlers, allowed hosts and a log answer again in every run. */
export function recordedCalls({ recorder, trial }: Execution): Call[] {
  return recorder.calls.filter((call) =>
    call.source === "live"
      ? isBilled(call) || trial.rules.other.save
      : call.source === "cassette" || (call.source === "script" && !trial.log),
  );
}

/** The cassette that some of an execution's calls make, as a later run would read it. */
export function cassetteOf(
  { trial, recorder: { volatile, routing, timers } }: Execution,
  calls: readonly Call[],
  run?: HarnessRun,
): Cassette {
  const old = calls.some(({ source, kind }) => source === "cassette" && kind === "model")
    ? routing.cassette
    : undefined;
  const scripted = trial.script ?? old?.scripted;
  const { exchanges, addresses } = toExchanges(calls, volatile, scripted !== undefined);
  const text = cassetteText({
    case: { id: trial.id, file: trial.shown(trial.file) },
    scripted,
    clock: {
      ...volatile.clock.toRecorded(),
      longTimers: timers.hasLongOnes || undefined,
      unpinned: old?.format === 1 ? undefined : old?.clock.unpinned,
    },
    volatile: factsOfRun(volatile, addresses, run ? outputTexts(run) : [], old?.volatile),
    exchanges,
  });
  if (text.length > CASSETTE_BYTES)
    throw configError(
      `The recording of "${trial.id}" is over the limit of ${CASSETTE_BYTES / 2 ** 20} MiB. Split the case.`,
    );
  const fix = "This is a fault in Retread. Please report it.";
  return parseCassette(text, { shownAs: trial.shown(trial.cassettePath), fix, channels: CHANNELS });
}
