import { firstLine } from "./format.ts";
import type { StoredCase, StoredTrial } from "./stored-report.ts";

export type Mark = "stale" | "scripted" | "off-policy" | "analysis only" | "replayed log" | "passed on retry";

/** What a reader must know before trusting a result. */
export function marksOf({ trials, flaky }: StoredCase): Mark[] {
  const marks: Mark[] = [];
  if (trials.some((trial) => trial.stale)) marks.push("stale");
  if (trials.some((trial) => trial.scripted)) marks.push("scripted");
  if (trials.some((trial) => trial.offPolicy)) marks.push("off-policy");
  if (trials.some((trial) => trial.log === "analysis")) marks.push("analysis only");
  if (trials.some((trial) => trial.log === "replayed")) marks.push("replayed log");
  if (flaky) marks.push("passed on retry");
  return marks;
}

/** The verification level, or `not reached` where every run ended before its checks. */
export function levelOf({ trials, verificationLevel, status }: StoredCase): string {
  const wasChecked = status === "passed" || trials.some(({ behaviour, score }) => behaviour || score);
  return wasChecked || verificationLevel !== "none" ? verificationLevel : "not reached";
}

/** How a case is headed in a list: its standing against the baseline when that is news, or else its outcome. */
export function headline({ status, baseline }: StoredCase): Headline {
  if (baseline?.state === "regression") return "regression";
  if (status === "errored") return status;
  if (baseline?.state === "changed" || baseline?.state === "improvement") return baseline.state;
  return status;
}

/** Most urgent first. */
const HEADLINES = ["regression", "errored", "failed", "changed", "improvement", "passed", "skipped"] as const;

export type Headline = (typeof HEADLINES)[number];

export function urgency(result: StoredCase): number {
  return HEADLINES.indexOf(headline(result));
}

/** The cases that did not simply pass or get skipped, regressions first. */
export function noteworthy<Case extends StoredCase>(cases: Case[]): Case[] {
  return cases
    .filter((result) => urgency(result) < HEADLINES.indexOf("passed"))
    .sort((a, b) => urgency(a) - urgency(b));
}

/** The trial that gave the case its failure class, or else the first that did not pass. */
export function decidingTrial({ trials, failureClass }: StoredCase): StoredTrial | undefined {
  return (
    trials.find((trial) => trial.failureClass === failureClass) ?? trials.find((trial) => trial.status !== "passed")
  );
}

/** Why a case is noteworthy, in one line. */
export function firstReason(result: StoredCase): string {
  return firstLine(
    (result.status !== "passed" && decidingTrial(result)?.message) ||
      result.baseline?.differences[0] ||
      result.message ||
      "",
  );
}
