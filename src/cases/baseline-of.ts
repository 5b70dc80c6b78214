import { type BaselineEntry, toEntry } from "../results/baselines/entry.ts";
import { readSnapshot } from "../results/baselines/snapshot-file.ts";
import { caseName } from "../results/case-name.ts";
import { readNamedBaseline } from "../results/named-baselines.ts";
import { recordsAfresh } from "../shared/modes.ts";
import type { CaseDefinition, TestHost } from "./types.ts";

/** The entry that a case is compared with. */
export function baselineOf(definition: CaseDefinition, { plan, file, ...host }: TestHost): BaselineEntry | undefined {
  const { baseline: name, settings } = plan;
  const entries =
    name === undefined
      ? host.once(`snapshot\0${file}`, () =>
          readSnapshot(file, { root: settings.root, settlesConflicts: recordsAfresh(settings.mode) }),
        )
      : host.once("named", () => {
          const { cases } = readNamedBaseline(settings.root, name);
          return new Map(cases.map((saved) => [caseName(saved), toEntry(saved)]));
        });
  return entries.get(caseName(definition));
}
