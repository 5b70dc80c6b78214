import { ACCEPTED } from "../cassette/changes/types.ts";
import { DivergenceError } from "../cassette/match/explain.ts";
import { commandFor, type Trial } from "./trial.ts";

/** Adds the commands that deal with a divergence to its message. Any other verdict stays as it is. */
export function withAdvice(verdict: unknown, trial: Trial, hasCassette: boolean, fired: string[] = []): unknown {
  if (!(verdict instanceof DivergenceError)) return verdict;
  const { billed, offPolicy } = trial.rules;
  const { changes } = verdict;
  const lines = [verdict.message, ""];
  if (fired.length > 0) {
    lines.push(
      `Injected before this: ${fired.join(", ")}. A harness that retries past a fault goes on as it was recorded.`,
      "A fault that is meant to change the conversation needs a recording of its own, which heal makes.",
    );
  }
  if (changes.length > 1) lines.push(`Changes: ${changes.map(({ id, where }) => `${where} (${id})`).join(", ")}`);
  if (hasCassette) lines.push(`Cassette: ${trial.shown(trial.cassettePath)}`);
  if (trial.isSetup) {
    lines.push(
      "Two set-ups cannot share a name. If a value in its requests is random, declare it with volatile or checkReplay.",
      "If the change is intended, record what has changed:",
      `  ${commandFor(trial, "heal")}`,
    );
    return new DivergenceError(lines.join("\n"), verdict);
  }
  if (changes.length > 0 && changes.every(({ kind }) => ACCEPTED[kind] !== "never")) {
    lines.push(
      "To keep the recorded replies, for no tokens:",
      `  npx retread accept ${changes.map(({ id }) => id).join(" ")}`,
    );
  }
  if (hasCassette && verdict.kind !== "model" && !(billed.replay && billed.live))
    lines.push("If the change is intended, pay only from this step on:", `  ${commandFor(trial, "heal")}`);
  if (verdict.kind === "request" && !offPolicy)
    lines.push("To run the checks with the model's output held fixed:", `  ${commandFor(trial, "ablate")}`);
  if (hasCassette) lines.push("To record the whole case again:", `  ${commandFor(trial, "record")}`);
  else lines.push("To record the whole case:", `  ${commandFor(trial, "heal")}`);
  return new DivergenceError(lines.join("\n"), verdict);
}
