import { DivergenceError } from "../cassette/match/explain.ts";
import type { RetreadError } from "../shared/errors.ts";
import { commandFor, type TrialPlan } from "./plan.ts";

/** Adds the commands that deal with a divergence to its message. */
export function withAdvice(error: RetreadError, plan: TrialPlan, hasCassette: boolean): RetreadError {
  if (!(error instanceof DivergenceError)) return error;
  const lines = [error.message, ""];
  if (hasCassette) lines.push(`Cassette: ${plan.shown(plan.cassettePath)}`);
  if (hasCassette && error.kind !== "model" && plan.mode !== "heal")
    lines.push("If the change is intended, pay only from this step on:", `  ${commandFor(plan, "heal")}`);
  if (error.kind === "request" && plan.mode !== "ablate")
    lines.push("To run the checks with the model's output held fixed:", `  ${commandFor(plan, "ablate")}`);
  lines.push(`To record the whole case${hasCassette ? " again" : ""}:`, `  ${commandFor(plan, "record")}`);
  return new DivergenceError(lines.join("\n"), error);
}
