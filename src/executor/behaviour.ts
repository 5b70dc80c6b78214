import type { Cassette } from "../cassette/types.ts";
import { maskPlaces } from "../cassette/volatile/output-places.ts";
import { type StableTexts, stableTexts } from "../cassette/volatile/stable-text.ts";
import { digest } from "../shared/digest.ts";
import { mapStrings } from "../shared/json.ts";
import { sumUsage } from "../trajectory/usage.ts";
import type { Execution } from "./execution.ts";
import { nameKey, outputFiles } from "./outputs.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Behaviour } from "./types.ts";

export interface Executed {
  execution: Execution;
  run: HarnessRun;
}

export function stableTextsOf({ recorder, caller }: Execution, cassette: Cassette | undefined): StableTexts {
  return stableTexts(recorder.volatile, cassette, caller.rules.declared);
}

/** What a run did, in a form that is the same for every run of the same code on the same recording. */
export function behaviourOf(
  { execution, run }: Executed,
  cassette: Cassette | undefined,
  stable: (text: string) => string,
): Behaviour {
  const { trajectory, stepOf } = run;
  const places = cassette?.volatile.places ?? {};
  const optional = new Set([...stepOf].filter(([call]) => call.rules.isOptional(call)).map(([, step]) => step));
  const steps = trajectory.steps.filter((step) => !optional.has(step));
  const files = outputFiles(run, stable).map(({ path, content }): [string, string] => {
    const name = maskPlaces(path, places[nameKey(path)]);
    const masked = typeof content === "string" ? maskPlaces(content, places[`file ${name}`]) : content;
    return [name, masked === undefined ? "deleted" : digest(masked)];
  });
  const digests = new Map<string, string[]>();
  for (const [name, value] of files) digests.set(name, [...(digests.get(name) ?? []), value].sort());
  const toolCalls = steps.flatMap(({ agent, toolCalls: calls }) =>
    calls.map(({ name, args, status }) => ({ agent, name, args, status })),
  );
  // One look at all the calls together shows whether any holds a volatile value. A declared pattern may need each text alone.
  const allCalls = JSON.stringify(toolCalls);
  const isStable = execution.caller.rules.declared.length === 0 && stable(allCalls) === allCalls;
  return {
    toolCalls: isStable
      ? (JSON.parse(allCalls) as typeof toolCalls)
      : toolCalls.map((call) => ({ ...call, args: mapStrings(call.args, stable) })),
    finalResponse: maskPlaces(stable(trajectory.finalResponse), places.answer),
    files: Object.fromEntries(
      [...digests].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, values]) => [name, values.join(" ")]),
    ),
    usage: sumUsage(steps.map(({ usage }) => usage)),
  };
}
