import { setTimeout } from "node:timers/promises";
import { cassetteOf } from "./cassette-of.ts";
import { Execution } from "./execution.ts";
import { partialRecording } from "./partial-recording.ts";
import { goingOnFrom } from "./routing.ts";

const FIRST_BACK_OFF_MS = 1000;

/** After a provider error: waits, and gives a new execution, which replays what `failed` has already paid for. */
export async function startAgain(failed: Execution, retry: number): Promise<Execution> {
  const { trial } = failed;
  const { routing } = failed.recorder;
  const cassette = cassetteOf(failed, partialRecording(failed));
  const waitMs = FIRST_BACK_OFF_MS * 2 ** (retry - 1);
  trial.announce?.(`"${trial.id}" met a provider error, and starts again in ${waitMs / 1000} s.`);
  await failed.discard();
  await setTimeout(waitMs);
  return new Execution(trial, goingOnFrom(routing, cassette, true));
}
