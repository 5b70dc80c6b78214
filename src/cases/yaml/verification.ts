import * as z from "zod/mini";
import { compiledSchema } from "../../verify/compiled.ts";
import { externalSchema } from "../../verify/external.ts";
import { type HiddenFiles, hiddenSources } from "../../verify/hidden-files.ts";
import { modelSelfSchema } from "../../verify/model-self.ts";
import { rubricSchema } from "../../verify/rubric-judge.ts";
import { judgesSchema } from "../../verify/vote.ts";
import { Call, Variable } from "./code.ts";
import { harnessSchema } from "./harnesses.ts";
import { fieldsInYaml, inYaml } from "./in-yaml.ts";
import { converted, reference } from "./values.ts";

const METHODS = { compiled: "compiled", "external-verifier": "external", vote: "vote", "model-self": "modelSelf" };

type Level = keyof typeof METHODS;

/** One verification, as the statement that runs it. */
export function verificationSchema(dir: string): z.ZodMiniType<Call> {
  const rubric = converted(
    z.strictObject({ ...fieldsInYaml(rubricSchema.shape), model: harnessSchema(dir) }),
    (options) => new Call("rubricJudge", options),
  ).check(z.meta({ id: "rubricJudge" }));
  const judge = z.union([reference(dir), rubric], 'must be "./file.ts#export" or { rubric, model }');
  const files = converted(inYaml(compiledSchema.shape.files.def.innerType), (given) => {
    hiddenSources(given as HiddenFiles, dir);
    return given;
  });

  const verification = z.discriminatedUnion("level", [
    levelSchema("compiled", compiledSchema, { files: z.optional(files) }),
    levelSchema("external-verifier", externalSchema, { judge }),
    levelSchema("vote", judgesSchema, {
      judges: z.clone(judgesSchema.shape.judges as z.ZodMiniArray, {
        ...judgesSchema.shape.judges.def,
        element: judge,
      }),
    }).check(
      z.refine(({ judges, quorum = 0 }) => (quorum as number) <= (judges as unknown[]).length, {
        path: ["quorum"],
        error: "is more than the number of judges",
      }),
    ),
    levelSchema("model-self", modelSelfSchema),
  ]);
  return converted(
    verification,
    ({ level, ...options }) => new Call(`verify.${METHODS[level as Level]}`, new Variable("trajectory"), options),
  );
}

/** A level's options, with `own` in place of those that name code or files. YAML has no use for `enforce`. */
function levelSchema(level: Level, options: z.ZodMiniObject, own: z.core.$ZodShape = {}): z.ZodMiniObject {
  const { enforce: _enforce, ...fields } = fieldsInYaml(options.shape);
  return z.strictObject({ level: z.literal(level), ...fields, ...own });
}
