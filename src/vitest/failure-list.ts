import type { RunnerTask } from "vitest";

/** Of the tests that failed only for changes, keeps the first of each change. Retread's summary names the rest. */
export function withoutRepeatedChanges(failed: RunnerTask[]): RunnerTask[] {
  const shown = new Set<string>();
  return failed.filter(({ meta, result }) => {
    const ids = (meta.retreadResults ?? []).flatMap(({ trials }) =>
      trials.flatMap(({ changes = [] }) => changes.map(({ id }) => id)),
    );
    const hasOtherError = result?.errors?.some(({ failureClass }) => failureClass !== "divergence");
    if (ids.length === 0 || hasOtherError) return true;
    const known = shown.size;
    for (const id of ids) shown.add(id);
    return shown.size > known;
  });
}
