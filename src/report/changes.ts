import { caseName } from "../results/case-name.ts";
import type { Summary } from "../results/types.ts";
import { count, shorten } from "../shared/text.ts";
import { noteworthy } from "./case-facts.ts";
import type { StoredCase } from "./stored-report.ts";

const MOST_NAMED = 3;

/** A report that 0.1.0 wrote has none. */
export function changesOf({ summary }: { summary: Partial<Summary> }): Summary["changes"] {
  return summary.changes ?? [];
}

/** "2 changes: the system prompt (200 cases), the result of get_order (9 cases)". */
export function changesLine(changes: Summary["changes"]): string {
  const named = changes.slice(0, MOST_NAMED).map(({ where, cases }) => `${where} (${count(cases.length, "case")})`);
  return `${count(changes.length, "change")}: ${named.join(", ")}${changes.length > MOST_NAMED ? ", …" : ""}`;
}

/** "a, b, c and 197 more cases". */
export function caseList(names: string[]): string {
  const named = names.slice(0, MOST_NAMED).map((name) => shorten(name, 60));
  const more = names.length - named.length;
  return named.join(", ") + (more > 0 ? ` and ${count(more, "more case")}` : "");
}

/** The noteworthy cases, less those that a change of many cases accounts for. */
export function unexplained<Case extends StoredCase>(report: { summary: Summary; cases: Case[] }): Case[] {
  const explained = new Set(changesOf(report).flatMap(({ cases }) => (cases.length > MOST_NAMED ? cases : [])));
  return noteworthy(report.cases).filter(
    (result) => result.failureClass !== "divergence" || !explained.has(caseName(result)),
  );
}
