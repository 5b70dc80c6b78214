import type { Behaviour } from "../../executor/types.ts";
import type { VerificationLevel } from "../../verify/types.ts";
import type { SavedCase } from "../named-baselines.ts";
import type { Fingerprint } from "../types.ts";

export type Outcome = "passed" | "failed";

/** What a baseline holds of one case or variant. */
export interface BaselineEntry {
  outcome: Outcome;
  /** Missing after a divergence, also where other trials have a score. */
  score?: number;
  verificationLevel: VerificationLevel;
  scripted?: true;
  /** Like the fingerprint, these explain a change and are none themselves. */
  models?: string[];
  trials: TrialEntry[];
  fingerprint?: Fingerprint;
}

/** The behaviour is missing where a run gave no trajectory, and its usage where it was off-policy. */
export interface TrialEntry extends Partial<Behaviour> {
  outcome: Outcome;
}

export function toEntry(result: SavedCase): BaselineEntry {
  const outcomeOf = ({ status }: { status: string }): Outcome => (status === "passed" ? "passed" : "failed");
  return {
    outcome: outcomeOf(result),
    score: result.failureClass === "divergence" ? undefined : result.score,
    verificationLevel: result.verificationLevel,
    scripted: result.trials.some(({ scripted }) => scripted) || undefined,
    models: [...new Set(result.trials.flatMap(({ observed }) => observed.models))].sort(),
    trials: result.trials.map((trial) => ({ outcome: outcomeOf(trial), ...trial.behaviour })),
    fingerprint: result.fingerprint,
  };
}

export function behaviourOf({ toolCalls, finalResponse = "", files = {} }: TrialEntry): Behaviour | undefined {
  return toolCalls && { toolCalls, finalResponse, files };
}
