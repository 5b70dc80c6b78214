import { talksToUser } from "../trajectory/team.ts";
import * as z from "zod/mini";
import { parseOptions } from "../shared/options.ts";
import { callback, strictObject, textOrRegExp } from "../shared/schemas.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { type VerifyOptions, verifyOptionsSchema } from "./run-verification.ts";
import { excerpt } from "./excerpt.ts";
import { finalAnswer } from "./final-answer.ts";
import { findingOf, type Judgement } from "./read-verdict.ts";
import type { Verdict } from "./types.ts";

export const modelSelfSchema = strictObject({
  ...verifyOptionsSchema.shape,
  /**
   * How the agent says that it succeeded: text or a pattern in its final answer, or a function of that answer.
   * Without it, the answer must hold a verdict, as a judge's reply does.
   */
  success: z.optional(z.union([textOrRegExp, callback<(finalResponse: string) => Judgement | Promise<Judgement>>()])),
});

/**
 * What `verify.modelSelf` takes.
 *
 * @example
 * const options: ModelSelfOptions = { success: /all tests pass/i };
 */
export interface ModelSelfOptions extends VerifyOptions, z.input<typeof modelSelfSchema> {}

export async function modelSelfVerdict(
  { finalResponse, steps, agents }: Trajectory,
  options: ModelSelfOptions,
): Promise<Verdict> {
  parseOptions("verify.modelSelf", modelSelfSchema, options);
  const { success = (answer: string) => answer } = options;
  const source = { level: "model-self", name: "the agent's own word" } as const;
  const answer = finalAnswer(finalResponse, steps.filter(talksToUser(agents)));
  if (answer.unfinished !== undefined) {
    return { ...source, outcome: "inconclusive", reason: answer.unfinished, output: excerpt(finalResponse, 60) };
  }
  const judgement = typeof success === "function" ? await success(answer.text) : claimIn(answer.text, success);
  return { ...source, ...findingOf(judgement) };
}

function claimIn(answer: string, success: string | RegExp): Judgement {
  const pass = typeof success === "string" ? answer.includes(success) : answer.search(success) >= 0;
  const shown = typeof success === "string" ? JSON.stringify(success) : String(success);
  return { pass, reason: `its final answer ${pass ? "holds" : "does not hold"} ${shown}.` };
}
