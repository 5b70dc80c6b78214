import { DivergenceError } from "../cassette/match/explain.ts";
import { commandFor, type Trial } from "./trial.ts";

/** Adds the commands that deal with a divergence to its message. Any other verdict stays as it is. */
export function withAdvice(verdict: unknown, trial: Trial, hasCassette: boolean): unknown {
  if (!(verdict instanceof DivergenceError)) return verdict;
  const { billed, offPolicy } = trial.rules;
  const lines = [verdict.message, ""];
  if (hasCassette) lines.push(`Cassette: ${trial.shown(trial.cassettePath)}`);
  if (hasCassette && verdict.kind !== "model" && !(billed.replay && billed.live))
    lines.push("If the change is intended, pay only from this step on:", `  ${commandFor(trial, "heal")}`);
  if (verdict.kind === "request" && !offPolicy)
    lines.push("To run the checks with the model's output held fixed:", `  ${commandFor(trial, "ablate")}`);
  lines.push(`To record the whole case${hasCassette ? " again" : ""}:`, `  ${commandFor(trial, "record")}`);
  return new DivergenceError(lines.join("\n"), verdict);
}
