import { CHANNELS } from "../network/channels/index.ts";
import { mapStrings } from "../shared/json.ts";
import { createTrajectory } from "../trajectory/create-trajectory.ts";
import { readText } from "../shared/files.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { parseCassette } from "../cassette/format/read-cassette.ts";
import { asCall } from "../cassette/as-call.ts";
import { readCalls } from "../cassette/steps/read-calls.ts";
import { unmask } from "../cassette/volatile/spans.ts";

/** The run that a cassette recorded. A test's trajectory never comes from here, but from the run that has just ended. */
export function cassetteTrajectory(path: string, shownAs: string = path): Trajectory {
  const cassette = parseCassette(readText(path), {
    shownAs,
    fix: "Restore it from version control, or record it again.",
    channels: CHANNELS,
  });
  const { parts } = readCalls(cassette.exchanges.filter(({ judge, spare }) => !judge && !spare).map(asCall));
  for (const step of parts.steps) {
    if (step.prompt) step.prompt = unmask(step.prompt);
    for (const call of step.toolCalls) if (call.result !== undefined) call.result = mapStrings(call.result, unmask);
  }
  return createTrajectory({
    ...parts,
    notes: [
      ...(cassette.scripted === undefined ? [] : ["The replies came from a scripted model."]),
      ...(parts.unreadable ?? []).map((call) => `The model calls to ${call} are left out: their protocol is unknown.`),
    ],
  });
}
