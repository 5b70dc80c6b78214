import type { FoundChange } from "../cassette/changes/types.ts";
import { digest } from "../shared/digest.ts";
import type { CaseResult } from "./types.ts";

const LEFT_OUT = "This diff is cut: the report does not hold the rest.";

function changesIn(cases: readonly CaseResult[]): FoundChange[] {
  return cases.flatMap(({ trials }) => trials.flatMap(({ changes = [] }) => changes));
}

/**
 * Leaves the text of each whole diff in one result, however many share it. `isHolder` says whether these are the results
 * that hold the diff of a digest.
 */
export function holdWholeDiffsOnce(results: readonly CaseResult[], isHolder: (digest: string) => boolean): void {
  const held = new Set<string>();
  for (const change of changesIn(results)) {
    if (change.wholeDiff === undefined) continue;
    const key = (change.wholeDiffDigest = digest(change.wholeDiff));
    if (!isHolder(key) || held.has(key)) delete change.wholeDiff;
    held.add(key);
  }
}

/** The cases with each change's whole diff as its `diff`, up to `room` characters of different ones. */
export function withWholeDiffs(cases: readonly CaseResult[], room: number): CaseResult[] {
  const texts = new Map<string | undefined, string>();
  for (const { wholeDiff, wholeDiffDigest } of changesIn(cases)) {
    if (wholeDiff === undefined || texts.has(wholeDiffDigest) || wholeDiff.length > room) continue;
    texts.set(wholeDiffDigest, wholeDiff);
    room -= wholeDiff.length;
  }
  const restored = ({ wholeDiff: _held, wholeDiffDigest: key, ...change }: FoundChange): FoundChange =>
    key === undefined ? change : { ...change, diff: texts.get(key) ?? `${change.diff}\n${LEFT_OUT}` };
  return cases.map((result) => ({
    ...result,
    trials: result.trials.map((trial) => (trial.changes ? { ...trial, changes: trial.changes.map(restored) } : trial)),
  }));
}
