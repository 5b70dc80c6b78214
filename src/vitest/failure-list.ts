import type { RunnerTestCase } from "vitest";

/** Makes a filter that keeps, of the tests that failed only for changes, the first of each change. */
export function withoutRepeatedChanges(): (test: RunnerTestCase) => boolean {
  const shown = new Set<string>();
  return ({ meta, result }) => {
    const ids = (meta.retreadResults ?? []).flatMap(({ trials }) =>
      trials.flatMap(({ changes = [] }) => changes.map(({ id }) => id)),
    );
    const hasOtherError = result?.errors?.some(({ failureClass }) => failureClass !== "divergence");
    if (ids.length === 0 || hasOtherError) return true;
    const known = shown.size;
    for (const id of ids) shown.add(id);
    return shown.size > known;
  };
}
