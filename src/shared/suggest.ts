import { requireLazily } from "./lazy.ts";

/** ` Did you mean "prompt"?` when one of `known` is close to `given`, and otherwise an empty string. */
export function didYouMean(given: string, known: readonly string[]): string {
  const { distance } = requireLazily<typeof import("fastest-levenshtein")>("fastest-levenshtein");
  const typed = given.toLowerCase();
  const [nearest] = known
    .map((name) => ({ name, edits: distance(typed, name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= Math.max(2, typed.length / 3) || (typed.length > 3 && name.startsWith(given)))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? ` Did you mean "${nearest.name}"?` : "";
}

/** `Unknown option "promt".`, and then the nearest of `known`, or else all of them. */
export function unknownName(noun: string, given: string, known: readonly string[]): string {
  return `Unknown ${noun} ${JSON.stringify(given)}.${didYouMean(given, known) || ` Use one of: ${known.join(", ")}.`}`;
}
