import { isPaid, isUnrecorded, type Mode } from "../../shared/modes.ts";
import type { Gate } from "../exit-code.ts";
import type { BaselineComparison, CaseResult } from "../types.ts";
import { compareEntries } from "./compare.ts";
import { type Tolerances, trialDifferences } from "./differences.ts";
import { type BaselineEntry, toEntry } from "./entry.ts";

export interface BaselineRules extends Gate {
  mode: Mode;
  /** Vitest's word: `all` under `-u`, `none` in CI, and otherwise `new`. */
  update: "all" | "new" | "none";
  tolerances: Tolerances;
}

export interface BaselineCheck {
  /** Missing when the case could not be judged. */
  comparison?: BaselineComparison;
  /** Why the baseline fails a case whose own checks passed. */
  objection?: "missing" | "differs";
}

/** Compares a case with its baseline entry, and decides whether the result replaces that entry. */
export function checkBaseline(
  result: CaseResult,
  before: BaselineEntry | undefined,
  /** `recorded` says of each trial whether this run wrote its cassette. */
  rules: BaselineRules & { recorded?: readonly boolean[] },
): BaselineCheck {
  if (result.status !== "passed" && result.status !== "failed") return {};
  const hasPassed = result.status === "passed";
  const gatesRegressions = rules.gate === "regressions";
  // Only what a replay will repeat can be a snapshot. The rest is compared by its outcome and totals.
  const isExact =
    rules.baseline === undefined && !isUnrecorded(rules.mode) && !result.trials.some(({ offPolicy }) => offPolicy);
  const canEnter = isExact && result.trials.every(({ behaviour, score }) => behaviour && score !== undefined);
  const { recorded = [] } = rules;
  const isFresh = hasPassed && isPaid(rules.mode) && recorded.includes(true);

  if (!before) {
    const accepted = canEnter && (isFresh || rules.update !== "none");
    const objection = hasPassed && canEnter && !accepted ? "missing" : undefined;
    return { comparison: { state: "new", accepted, differences: [] }, objection };
  }

  const after = toEntry(result);
  const comparison = compareEntries(before, after, {
    tolerances: isExact ? undefined : rules.tolerances,
    scoreRegresses: isExact || gatesRegressions,
  });
  if (comparison.state === "same") return { comparison };

  const hadPassed = before.outcome === "passed";
  // A new recording explains what its own trial does otherwise, and nothing about a trial that was replayed.
  const isExplained = after.trials.every(
    (trial, index) =>
      recorded[index] || !before.trials[index] || trialDifferences(before.trials[index], trial).length === 0,
  );
  if (isFresh && isExplained && comparison.state !== "regression") {
    comparison.accepted = canEnter;
  } else if (gatesRegressions) {
    comparison.accepted = canEnter && rules.update === "all";
  } else {
    // Where every failure is red, a failed entry is no accepted behaviour: the first pass replaces it, as if new.
    const replaces =
      rules.update === "all" ? hasPassed || !hadPassed : rules.update === "new" && hasPassed && !hadPassed;
    comparison.accepted = canEnter && replaces;
  }
  const objects = gatesRegressions ? comparison.state === "regression" : isExact && hadPassed;
  return { comparison, objection: hasPassed && objects && !comparison.accepted ? "differs" : undefined };
}
