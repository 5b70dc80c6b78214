import type { Cassette } from "../cassette/types.ts";
import { learnPlaces, maskPlaces, type OutputPlace } from "../cassette/volatile/output-places.ts";
import { digest } from "../shared/digest.ts";
import { type Executed, stableTextsOf } from "./behaviour.ts";
import { nameKey, type OutputFile, outputFiles, outputState } from "./outputs.ts";

interface Outputs {
  answer: string;
  files: OutputFile[];
}

interface Learned {
  learned: Cassette;
  /** The outputs that differ in more than ids, durations and times from a clock that cannot be pinned. */
  unstable: string[];
}

/** Compares what a recording and its check replay left outside the wire, and adds what may differ to the cassette. */
export function learnFromOutputs(first: Executed, second: Executed, cassette: Cassette): Learned {
  const pinned = compare(first, second, cassette);
  if (pinned.unstable.length === 0 || cassette.clock.unpinned) return pinned;
  const unpinned = compare(first, second, { ...cassette, clock: { ...cassette.clock, unpinned: true } });
  return unpinned.unstable.length < pinned.unstable.length ? unpinned : pinned;
}

function compare(first: Executed, second: Executed, cassette: Cassette): Learned {
  const places: Record<string, OutputPlace[]> = {};
  const unstable: string[] = [];
  const learn = (key: string, a: string, b: string): boolean => {
    const learned = a === b ? [] : learnPlaces(a, b);
    if (learned?.length) places[key] ??= learned;
    return learned !== undefined;
  };
  const [before, after] = [first, second].map(({ execution, run }) => {
    const stable = stableTextsOf(execution, cassette).output;
    return {
      answer: stable(run.trajectory.finalResponse),
      files: [...outputFiles(run, stable), ...outputState(run, stable)],
    };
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
  return {
    learned: { ...cassette, volatile: { ...cassette.volatile, places } },
    unstable: [...unstable, ...renamed.map(({ path }) => path)],
  };
}
