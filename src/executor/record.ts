import type { Routing } from "../network/recorder/types.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { Execution } from "./execution.ts";
import { keptPath, loadKept } from "./kept-recording.ts";
import { goingOnFrom } from "./routing.ts";
import type { Trial } from "./trial.ts";

/** The routing of a trial that has a kept recording to go on from. */
export function resumed(trial: Trial, routing: Routing): Routing | undefined {
  const kept = loadKept(trial, routing.cassette);
  if (!kept) return undefined;
  trial.announce?.(`"${trial.id}" goes on from ${trial.shown(keptPath(trial))}.`);
  return goingOnFrom(routing, kept, trial.isUnchanged === true);
}

export function keepAsItGoes(execution: Execution): void {
  execution.recorder.live.keeper = new Checkpoints(execution);
}
