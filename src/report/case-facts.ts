import type { TrialResult } from "../executor/types.ts";
import type { CaseResult } from "../results/types.ts";

export type Mark = "scripted" | "off-policy" | "analysis only" | "replayed log" | "passed on retry";

type Marked = Pick<TrialResult, "scripted" | "offPolicy" | "log">;

export function caseName({ id, variant }: Pick<CaseResult, "id" | "variant">): string {
  return variant === undefined ? id : `${id} [${variant}]`;
}

/** What a reader must know before trusting a result. */
export function marksOf({ trials, flaky }: { trials: Marked[]; flaky: boolean }): Mark[] {
  const marks: Mark[] = [];
  if (trials.some((trial) => trial.scripted)) marks.push("scripted");
  if (trials.some((trial) => trial.offPolicy)) marks.push("off-policy");
  if (trials.some((trial) => trial.log === "analysis")) marks.push("analysis only");
  if (trials.some((trial) => trial.log === "replayed")) marks.push("replayed log");
  if (flaky) marks.push("passed on retry");
  return marks;
}

/** How a case is headed in a list: its standing against the baseline when that is news, or else its outcome. */
export function headline({ status, baseline }: Pick<CaseResult, "status" | "baseline">): Headline {
  if (baseline?.state === "regression") return "regression";
  if (status === "errored") return status;
  if (baseline?.state === "changed" || baseline?.state === "improvement") return baseline.state;
  return status;
}

/** Most urgent first. */
export const HEADLINES = ["regression", "errored", "failed", "changed", "improvement", "passed", "skipped"] as const;

export type Headline = (typeof HEADLINES)[number];

export function urgency(result: Pick<CaseResult, "status" | "baseline">): number {
  return HEADLINES.indexOf(headline(result));
}

/** The cases that did not simply pass or get skipped, regressions first. */
export function noteworthy(cases: CaseResult[]): CaseResult[] {
  return cases
    .filter((result) => urgency(result) < HEADLINES.indexOf("passed"))
    .sort((a, b) => urgency(a) - urgency(b));
}
