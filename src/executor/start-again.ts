import { setTimeout } from "node:timers/promises";
import { cassetteOf, recordedCalls } from "./cassette-of.ts";
import { Execution } from "./execution.ts";
import { providerFailureOf } from "./outage.ts";

const FIRST_BACK_OFF_MS = 1000;

/** After a provider error: waits, and gives a new execution, which replays what `failed` has already paid for. */
export async function startAgain(failed: Execution, retry: number): Promise<Execution> {
  const { trial } = failed;
  const { routing } = failed.recorder;
  const paidFor = recordedCalls(failed).filter((call) => !providerFailureOf(call) && !call.unfinished);
  const cassette = cassetteOf(failed, paidFor);
  const waitMs = FIRST_BACK_OFF_MS * 2 ** (retry - 1);
  trial.announce?.(`"${trial.id}" met a provider error, and starts again in ${waitMs / 1000} s.`);
  await failed.discard();
  await setTimeout(waitMs);
  // Mocked HTTP has to stay whole, so such a run starts from the same cassette.
  if (!routing.other.live) return new Execution(trial, routing);
  const [billed, other] = [
    { ...routing.billed, replay: true },
    { ...routing.other, replay: true },
  ];
  return new Execution(trial, { ...routing, cassette, billed, other });
}
