import type { Cassette } from "../cassette/types.ts";
import { maskPlaces } from "../cassette/volatile/output-places.ts";
import { type StableTexts, stableTexts } from "../cassette/volatile/stable-text.ts";
import { digest } from "../shared/digest.ts";
import { mapStrings } from "../shared/json.ts";
import { sumUsage } from "../trajectory/usage.ts";
import type { Execution } from "./execution.ts";
import { nameKey, type OutputFile, outputFiles, outputState } from "./outputs.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Behaviour } from "./types.ts";

export interface Executed {
  execution: Execution;
  run: HarnessRun;
}

export function stableTextsOf({ recorder, caller }: Execution, cassette: Cassette | undefined): StableTexts {
  const replayed = (): string => JSON.stringify(recorder.calls.map(({ exchange, decoded }) => exchange && decoded));
  return stableTexts(recorder.volatile, cassette, caller.rules.declared, replayed);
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
  /** Outputs whose names differ only in a volatile value share an entry. */
  const byName = (outputs: OutputFile[], show: (content: OutputFile["content"]) => string): Record<string, string> => {
    const values = new Map<string, string[]>();
    for (const { path, content } of outputs) {
      const name = maskPlaces(path, places[nameKey(path)]);
      const masked = typeof content === "string" ? maskPlaces(content, places[`file ${name}`]) : content;
      values.set(name, [...(values.get(name) ?? []), show(masked)].sort());
    }
    return Object.fromEntries(
      [...values].sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, all]) => [name, all.join(" ")]),
    );
  };
  const toolCalls = steps.flatMap(({ agent, toolCalls: calls }) =>
    calls.map(({ name, args, status }) => ({ agent, name, args, status })),
  );
  // One look at all the calls together shows whether any holds a volatile value. A declared pattern may need each text alone.
  const allCalls = JSON.stringify(toolCalls);
  const isStable = execution.caller.rules.declared.length === 0 && stable(allCalls) === allCalls;
  const failedTools = (trajectory.innerToolErrors ?? []).map(({ name }) => name);
  return {
    toolCalls: isStable
      ? (JSON.parse(allCalls) as typeof toolCalls)
      : toolCalls.map((call) => ({ ...call, args: mapStrings(call.args, stable) })),
    finalResponse: maskPlaces(stable(trajectory.finalResponse), places.answer),
    files: byName(outputFiles(run, stable), (content) => (content === undefined ? "deleted" : digest(content))),
    state: {
      ...byName(outputState(run, stable), (text) => String(text).replace(/\n[^]*/, (rest) => ` (${digest(rest)})`)),
      ...Object.fromEntries(failedTools.sort().map((name) => [`tool ${name}`, "failed inside the harness"])),
    },
    usage: sumUsage(steps.map(({ usage }) => usage)),
  };
}
