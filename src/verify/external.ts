import * as z from "zod/mini";
import { parseOptions } from "../shared/options.ts";
import { strictObject } from "../shared/schemas.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { type VerifyOptions, verifyOptionsSchema } from "./run-verification.ts";
import { consult } from "./consult.ts";
import { judgeSchema } from "./judge-types.ts";
import type { Verdict } from "./types.ts";

export const externalSchema = strictObject({
  ...verifyOptionsSchema.shape,
  judge: judgeSchema,
  /** Also shows the judge the agent's final answer. Set it when the answer is the work. */
  showClaims: z.optional(z.boolean()),
});

/**
 * What `verify.external` takes.
 *
 * @example
 * const options: ExternalOptions = { judge: ({ files }) => files.length === 1 };
 */
export interface ExternalOptions extends VerifyOptions, z.input<typeof externalSchema> {}

export async function externalVerdict(trajectory: Trajectory, options: ExternalOptions): Promise<Verdict> {
  parseOptions("verify.external", externalSchema, options);
  const finding = await consult(trajectory, options.judge, options.showClaims);
  return { level: "external-verifier", name: options.judge.name || "judge", ...finding };
}
