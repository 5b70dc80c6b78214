import { requireLazily } from "../../shared/lazy.ts";

/** Beyond these the search would take long, and parts are paired by position. */
const MOST_EDITS = 300;
const MOST_PAIRS = 2500;
/** The share of their words that two parts must have in common for one to be an edit of the other. */
const LEAST_LIKENESS = 0.5;

/** A stretch of two lists in which they are the same throughout, or nowhere. */
export interface Stretch<Part> {
  recorded: Part[];
  current: Part[];
  isSame: boolean;
}

/** A recorded part and what stands for it now. One that was removed or added is alone. */
export type Pair<Part> = [recorded: Part | undefined, current: Part | undefined];

export function stretchesOf<Part>(
  recorded: Part[],
  current: Part[],
  isSame: (recorded: Part, current: Part) => boolean,
): Stretch<Part>[] {
  const { diffArrays } = requireLazily<typeof import("diff")>("diff");
  const runs = diffArrays(recorded, current, { comparator: isSame, maxEditLength: MOST_EDITS });
  if (!runs) return [{ recorded, current, isSame: false }];
  const stretches: Stretch<Part>[] = [];
  let [then, now] = [0, 0];
  for (const { added, removed, count } of runs) {
    const isKept = !added && !removed;
    if (stretches.at(-1)?.isSame !== isKept) stretches.push({ recorded: [], current: [], isSame: isKept });
    const stretch = stretches.at(-1)!;
    if (!added) stretch.recorded = stretch.recorded.concat(recorded.slice(then, (then += count)));
    if (!removed) stretch.current = stretch.current.concat(current.slice(now, (now += count)));
  }
  return stretches;
}

/** Pairs the parts of two lists, in order: those that are the same, and between them those that are most alike. */
export function align<Part>(
  recorded: Part[],
  current: Part[],
  isSame: (recorded: Part, current: Part) => boolean,
  textOf: (part: Part) => string,
): Pair<Part>[] {
  const words = new Map<Part, Set<string>>();
  const wordsIn = (part: Part): Set<string> => words.get(part) ?? words.set(part, wordsOf(textOf(part))).get(part)!;
  return stretchesOf(recorded, current, isSame).flatMap((stretch) =>
    stretch.isSame
      ? byPosition(stretch.recorded, stretch.current)
      : byLikeness(stretch.recorded, stretch.current, wordsIn),
  );
}

export function wordsOf(text: string): Set<string> {
  return new Set(text.match(/[\p{L}\p{N}]+/gu));
}

/** From the end, where a history has its newest items. */
export function byPosition<Part>(recorded: Part[], current: Part[]): Pair<Part>[] {
  const length = Math.max(recorded.length, current.length);
  return Array.from({ length }, (_, index) => [recorded.at(index - length), current.at(index - length)]);
}

function byLikeness<Part>(recorded: Part[], current: Part[], wordsIn: (part: Part) => Set<string>): Pair<Part>[] {
  if (recorded.length * current.length > MOST_PAIRS) return byPosition(recorded, current);
  let best: { before: number; after: number; likeness: number } | undefined;
  for (const [then, old] of recorded.entries()) {
    for (const [now, part] of current.entries()) {
      const [before, after] = [wordsIn(old), wordsIn(part)];
      const likeness = (2 * [...before].filter((word) => after.has(word)).length) / (before.size + after.size);
      if (likeness >= LEAST_LIKENESS && likeness > (best?.likeness ?? 0)) best = { before: then, after: now, likeness };
    }
  }
  if (best) {
    return [
      ...byLikeness(recorded.slice(0, best.before), current.slice(0, best.after), wordsIn),
      [recorded[best.before], current[best.after]],
      ...byLikeness(recorded.slice(best.before + 1), current.slice(best.after + 1), wordsIn),
    ];
  }
  if (recorded.length === current.length) return byPosition(recorded, current);
  return [...byPosition(recorded, []), ...byPosition([], current)];
}
