import { z } from "zod";
import { configError } from "../shared/errors.ts";

/** Checks what a user passed to `what`, and names every mistake at once. */
export function checkOptions(what: string, schema: z.ZodType, options: unknown): void {
  const { error } = schema.safeParse(options);
  if (error) throw configError(`${what} was given invalid options:\n${z.prettifyError(error)}`);
}

export const functionSchema = z.custom((value) => typeof value === "function", "Expected a function");

export const harnessSchema = z.looseObject({ name: z.string(), run: functionSchema }, "Expected a harness");

export const verifyOptionsSchema = z.strictObject({
  name: z.string().min(1).optional(),
  enforce: z.boolean().optional(),
});

export const judgeSchema = z.union([functionSchema, harnessSchema], "Expected a function, a rubricJudge or a harness");
