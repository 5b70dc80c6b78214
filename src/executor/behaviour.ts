import { textOf } from "../shared/utf8.ts";
import { spansOf } from "../shared/edits.ts";
import type { Cassette } from "../cassette/types.ts";
import { learnPlaces, maskPlaces, stableText } from "../cassette/volatile/stable-text.ts";
import { TOKEN } from "../cassette/volatile/tokens.ts";
import { digest } from "../shared/digest.ts";
import { mapStrings } from "../shared/json.ts";
import { sumUsage } from "../trajectory/usage.ts";
import type { Execution } from "./execution.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Behaviour } from "./types.ts";

type Places = Record<string, number[]>;

/** A larger file is compared as bytes: looking for volatile values in it would take too long. */
const LARGEST_TEXT = 8 * 2 ** 20;
const TOKENS = new RegExp(TOKEN, "g");

export interface Executed {
  execution: Execution;
  run: HarnessRun;
}

/** Makes the function that removes an execution's secrets and volatile values from a text. */
export function stableTextOf(
  { recorder, caller }: Execution,
  cassette: Cassette | undefined,
): (text: string) => string {
  return stableText(recorder.volatile, cassette, caller.rules.declared);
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

/**
 * Compares what a recording and its check replay left outside the wire. Gives the places of the ids and times that
 * differ, and the outputs that differ in more than those.
 */
export function compareOutputs(
  first: Executed,
  second: Executed,
  cassette: Cassette,
): { places: Places; unstable: string[] } {
  const places: Places = {};
  const unstable: string[] = [];
  const learn = (key: string, a: string, b: string): boolean => {
    const learned = a === b ? [] : learnPlaces(a, b);
    if (learned?.length) places[key] = [...new Set([...(places[key] ?? []), ...learned])].sort((x, y) => x - y);
    return learned !== undefined;
  };
  const [before, after] = [first, second].map(({ execution, run }) => {
    const stable = stableTextOf(execution, cassette);
    return { answer: stable(run.trajectory.finalResponse), files: outputFiles(run, stable) };
  }) as [Outputs, Outputs];
  if (!learn("answer", before.answer, after.answer)) unstable.push("the final answer");

  const others = new Map(after.files.map((file) => [file.path, file]));
  const paths = new Set(before.files.map(({ path }) => path));
  const renamed = after.files.filter(({ path }) => !paths.has(path));
  for (const { path, content } of before.files) {
    const index = others.has(path) ? -1 : renamed.findIndex((file) => learn(nameKey(path), path, file.path));
    const other = index === -1 ? others.get(path) : renamed.splice(index, 1)[0];
    const isSame =
      typeof content === "string" && typeof other?.content === "string"
        ? learn(`file ${maskPlaces(path, places[nameKey(path)])}`, content, other.content)
        : other !== undefined && digest(content ?? "") === digest(other.content ?? "");
    if (!isSame) unstable.push(path);
  }
  return { places, unstable: [...unstable, ...renamed.map(({ path }) => path)] };
}

interface Outputs {
  answer: string;
  files: { path: string; content: string | Buffer | undefined }[];
}

function outputFiles({ changes }: HarnessRun, stable: (text: string) => string): Outputs["files"] {
  return changes.map(({ path, after }) => {
    const text = after && after.length <= LARGEST_TEXT ? textOf(after) : undefined;
    return { path: stable(path), content: text === undefined ? after : stable(text) };
  });
}

/** The same for file names that differ only in an id or a time: the folder, the extension and the number of tokens. */
function nameKey(path: string): string {
  const folder = /^[A-Za-z_./-]*\//.exec(path)?.[0].replace(/[^/]*[A-Z][^/]*\/.*/, "") ?? "";
  return `name ${folder}*${/\.[a-z]+$/.exec(path)?.[0] ?? ""} ${spansOf(path, TOKENS).length}`;
}
