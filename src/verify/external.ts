import { z } from "zod";
import type { Trajectory } from "../trajectory/types.ts";
import type { VerifyOptions } from "./run-verification.ts";
import { consult } from "./consult.ts";
import type { Judge } from "./judge-types.ts";
import { checkOptions, judgeSchema, verifyOptionsSchema } from "./options.ts";
import type { Verdict } from "./types.ts";

export interface ExternalOptions extends VerifyOptions {
  judge: Judge;
  /** Also shows the judge the agent's final answer. Set it when the answer is the work. */
  showClaims?: boolean;
}

const schema = verifyOptionsSchema.extend({ judge: judgeSchema, showClaims: z.boolean().optional() });

export async function externalVerdict(trajectory: Trajectory, options: ExternalOptions): Promise<Verdict> {
  checkOptions("verify.external", schema, options);
  const finding = await consult(trajectory, options.judge, options.showClaims);
  return { level: "external-verifier", name: options.judge.name || "judge", ...finding };
}
