import { DivergenceError } from "../match/explain.ts";
import type { Call } from "../types.ts";
import { joinChanges } from "./to-changes.ts";
import type { FoundChange } from "./types.ts";

/** Whether a call got a reply that the model gave to another request, in this run or in the one that was saved. */
export function isStale({ drift, exchange }: Call): boolean {
  return drift !== undefined || exchange?.stale === true;
}

/** The changes that nobody has accepted: those that the calls went on past, and the one that `ending` may tell of. */
export function changesOf(calls: readonly Call[], ending: unknown): FoundChange[] {
  const passed = calls.flatMap(({ drift }) => drift?.changes ?? []);
  return joinChanges([...passed, ...(ending instanceof DivergenceError ? ending.changes : [])]);
}

/** The error for a run that went on past such a change. `ending` is whatever else would have failed it. */
export function unacceptedChange(calls: readonly Call[], ending: unknown): DivergenceError | undefined {
  const first = calls.find(({ drift }) => drift?.explanation)?.drift!.explanation;
  if (!first) return undefined;
  const message =
    ending instanceof Error ? `${first.message}\n\nThe replay went on, and then: ${ending.message}` : first.message;
  const { divergence, kind, tool } = first;
  const isOtherModel = ending instanceof DivergenceError && ending.kind === "model";
  const changes = changesOf(calls, ending);
  return new DivergenceError(message, { divergence, kind: isOtherModel ? "model" : kind, tool, changes });
}
