import { z } from "zod";
import { compiledSchema } from "../../verify/compiled.ts";
import { hiddenSources } from "../../verify/hidden-files.ts";
import { Call, Variable } from "./code.ts";
import { harnessSchema } from "./harnesses.ts";
import { attempt, prose, reference } from "./values.ts";

const METHODS = { compiled: "compiled", "external-verifier": "external", vote: "vote", "model-self": "modelSelf" };

/** One verification, as the statement that runs it. */
export function verificationSchema(dir: string): z.ZodType<Call> {
  const text = z.string().trim().min(1);
  const name = text.describe("What reports call this verification.").optional();
  const showClaims = z.boolean().describe("Also shows the judge the agent's final answer.").optional();
  const rubric = z
    .strictObject({
      rubric: z.union([text, z.array(text).min(1)], "must be text, or a list of criteria"),
      model: harnessSchema(dir),
      name,
    })
    .transform((options) => new Call("rubricJudge", options));
  const judge = z.union([reference(dir), rubric], 'must be "./file.ts#export" or { rubric, model }');
  const { command, exitCode, files, timeoutSec, env, minScore } = compiledSchema.shape;
  const hidden = files.unwrap().transform(attempt((given) => (hiddenSources(given, dir), given)));

  return z
    .discriminatedUnion("level", [
      z.strictObject({
        level: z.literal("compiled"),
        name,
        command,
        exitCode,
        stdout: prose.optional(),
        files: hidden.optional(),
        timeoutSec,
        env,
        score: z.literal("tests").optional(),
        minScore,
      }),
      z.strictObject({ level: z.literal("external-verifier"), name, judge, showClaims }),
      z
        .strictObject({
          level: z.literal("vote"),
          name,
          judges: z.array(judge).min(2),
          quorum: z.int().min(1).optional(),
          showClaims,
        })
        .refine(({ judges, quorum = 0 }) => quorum <= judges.length, {
          path: ["quorum"],
          error: "is more than the number of judges",
        }),
      z.strictObject({ level: z.literal("model-self"), name, success: prose.optional() }),
    ])
    .transform(({ level, ...options }) => new Call(`verify.${METHODS[level]}`, new Variable("trajectory"), options));
}
