import { z } from "zod";
import type { Trajectory } from "../trajectory/types.ts";
import type { VerifyOptions } from "./run-verification.ts";
import { checkOptions, functionSchema, verifyOptionsSchema } from "./options.ts";
import { findingOf, type Judgement } from "./read-verdict.ts";
import type { Verdict } from "./types.ts";

export interface ModelSelfOptions extends VerifyOptions {
  /**
   * How the agent says that it succeeded: text or a pattern in its final answer, or a function of that answer.
   * Without it, the answer must hold a verdict, as a judge's reply does.
   */
  success?: string | RegExp | ((finalResponse: string) => Judgement | Promise<Judgement>);
}

const schema = verifyOptionsSchema.extend({
  success: z
    .union([z.string().min(1), z.instanceof(RegExp), functionSchema], "Expected text, a pattern or a function")
    .optional(),
});

export async function modelSelfVerdict({ finalResponse }: Trajectory, options: ModelSelfOptions): Promise<Verdict> {
  checkOptions("verify.modelSelf", schema, options);
  const { success = (answer: string) => answer } = options;
  const judgement = typeof success === "function" ? await success(finalResponse) : claimIn(finalResponse, success);
  return { level: "model-self", name: "the agent's own word", ...findingOf(judgement) };
}

function claimIn(answer: string, success: string | RegExp): Judgement {
  const pass = typeof success === "string" ? answer.includes(success) : answer.search(success) >= 0;
  const shown = typeof success === "string" ? JSON.stringify(success) : String(success);
  return { pass, reason: `its final answer ${pass ? "holds" : "does not hold"} ${shown}.` };
}
