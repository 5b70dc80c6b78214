import { z } from "zod";
import { caseSchema } from "./case-schema.ts";

/** The JSON Schema of a case file, for editors. */
export function caseFileJsonSchema(): object {
  const part = caseSchema(".")
    .extend({
      extends: z.union([z.string(), z.array(z.string())]).describe("The templates that this builds on."),
      inputs: z
        .array(z.record(z.string(), z.unknown()))
        .min(1)
        .describe("Makes one case for each row, which fills {{name}}."),
    })
    .partial()
    .meta({ id: "case" });
  const suite = z.strictObject({
    defaults: part.describe("Fields that every case starts from.").optional(),
    templates: z.record(z.string(), part).describe("Fields by name, for a case to extend.").optional(),
    cases: z.array(part).min(1),
  });
  const alone = z.intersection(part, z.looseObject({ id: z.string() }));
  return z.toJSONSchema(z.union([alone, z.array(alone).min(1), suite]).meta({ title: "Retread case file" }), {
    io: "input",
    target: "draft-7",
    override({ jsonSchema }) {
      // A placeholder may stand for a value of any type.
      if (!jsonSchema.enum && !["number", "integer", "boolean", "array"].includes(jsonSchema.type as string)) return;
      const { description, ...own } = jsonSchema;
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      const anyOf = [own, { type: "string", pattern: "^\\{\\{.+\\}\\}$" }];
      Object.assign(jsonSchema, { anyOf }, description && { description });
    },
  });
}
