import { estimateScore, mean } from "../results/statistics/intervals.ts";
import { exceedsChance } from "../results/statistics/sign-flip.ts";
import type { Estimate } from "../results/types.ts";
import { count } from "../shared/text.ts";
import { excessOf, hasMoved, leftRecording, type Observations } from "./rounds.ts";

export interface ProbeVerdict {
  /** Whether the agent does something else. It does not say which is better. */
  verdict: "changed" | "within noise" | "inconclusive";
  /** The share of steps at which the current request led to another action than the recorded one. */
  changed?: Estimate;
  /** The same for the control, which is the recorded request. */
  noise?: Estimate;
  /** What keeps a result that shows no change from being `within noise`. */
  doubts: string[];
}

/** With fewer, even a change in every case could be chance: a sign test does not reach 5%. */
const FEWEST_CASES = 6;
/** Where nearly every control differs from the recording too, there is little left for an edit to move. */
const MOST_NOISE = 0.8;
/** The share of cases that may have a moved step in a result that is `within noise`. */
const MOST_MOVED = 0.1;

/** `gaps` says what the probe meant to ask and could not. */
export function probeVerdict(
  steps: readonly (Observations & { id: string })[],
  seed: number,
  gaps: string[] = [],
): ProbeVerdict {
  const answered = steps.filter(({ rounds }) => rounds.length > 0);
  const cases = [...new Set(answered.map(({ id }) => id))].map((id) => answered.filter((step) => step.id === id));
  const perCase = (measure: (step: Observations) => number | boolean): number[] =>
    cases.map((own) => mean(own.map((step) => Number(measure(step)))));
  const changed = estimateScore(
    perCase((step) => leftRecording(step, "current")),
    seed,
  );
  const noise = estimateScore(
    perCase((step) => leftRecording(step, "control")),
    seed,
  );
  const moved = cases.filter((own) => own.some(hasMoved)).length;

  const isEnough = cases.length >= FEWEST_CASES;
  const doubts = [
    ...gaps,
    ...(isEnough
      ? []
      : [`Too few cases to tell: ${count(cases.length, "case")} answered, and it takes ${FEWEST_CASES}.`]),
    ...(noise && noise.value > MOST_NOISE
      ? ["The model rarely repeats a recorded action, even for the recorded request."]
      : []),
  ];
  if (isEnough && exceedsChance(perCase(excessOf))) return { verdict: "changed", changed, noise, doubts };
  if (moved > Math.max(1, MOST_MOVED * cases.length))
    doubts.push(
      `Steps moved in ${moved} of ${count(cases.length, "case")}: too few to tell from chance, and too many to pass over.`,
    );
  return { verdict: doubts.length > 0 ? "inconclusive" : "within noise", changed, noise, doubts };
}
