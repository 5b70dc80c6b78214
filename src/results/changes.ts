import { joinChanges, shortDiff } from "../cassette/changes/to-changes.ts";
import type { FoundChange } from "../cassette/changes/types.ts";
import { caseName } from "./case-name.ts";
import type { CaseResult, Summary } from "./types.ts";

/** A run's changes, each with the names of its cases. The one with the most cases comes first. */
export function changesOfRun(cases: readonly CaseResult[]): (FoundChange & { cases: string[] })[] {
  const found = cases
    .flatMap((result) =>
      result.trials.flatMap(({ changes = [] }) => changes.map((change) => ({ change, name: caseName(result) }))),
    )
    .sort((a, b) => (a.name === b.name ? 0 : a.name < b.name ? -1 : 1));
  const names = new Map<string, Set<string>>();
  for (const { change, name } of found) names.set(change.id, (names.get(change.id) ?? new Set<string>()).add(name));
  return joinChanges(found.map(({ change }) => change))
    .map((change) => ({ ...change, cases: [...names.get(change.id)!] }))
    .sort((a, b) => b.cases.length - a.cases.length);
}

/** A change as reports give it. */
export function listedChange(change: FoundChange & { cases: string[] }): Summary["changes"][number] {
  const { id, kind, where, cases } = change;
  return { id, kind, where, diff: shortDiff(change), cases };
}

export function hasStaleTrial({ trials }: { trials: readonly { stale?: true }[] }): boolean {
  return trials.some(({ stale }) => stale);
}
