import { statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { scriptedReplySchema } from "../../protocols/script-schema.ts";
import { validatorOf } from "../../verify/result-schema.ts";
import { dataOptions } from "../schema.ts";
import { assertSchema } from "./asserts.ts";
import { harnessSchema } from "./harnesses.ts";
import { attempt, name, reference } from "./values.ts";
import { verificationSchema } from "./verification.ts";

/**
 * The fields of a case whose file is in `dir`. Parsing checks the files that the case names, and gives the options of
 * `benchCase` with code in place of references, asserts and verifications.
 */
export function caseSchema(dir: string): z.ZodObject {
  const text = z.string().min(1);
  const existing = (kind: "folder" | "log"): z.ZodType =>
    text.transform(
      attempt((path) => {
        const stats = statSync(resolve(dir, path), { throwIfNoEntry: false });
        if (stats && (kind === "log" || stats.isDirectory())) return path;
        throw new Error(`there is no ${kind} ${path}. Give a path from the case file's folder`);
      }),
    );
  const harness = harnessSchema(dir);
  const variants = z
    .record(text.regex(/^(?!adapter$)/), harness)
    .refine((table) => Object.keys(table).length > 0, "must not be empty");
  const reply = z.union(
    [z.string(), (scriptedReplySchema() as z.ZodObject).extend({ when: name.optional() })],
    "must be text, or a mapping such as { toolCalls }",
  );
  const jsonSchema = z.record(z.string(), z.unknown()).transform(attempt((schema) => (validatorOf(schema), schema)));
  const collect = z
    .strictObject({
      dir: text,
      schema: z.union([reference(dir), jsonSchema], 'must be a JSON Schema, or "./file.ts#export"'),
      expected: z.union(
        [z.int().min(0), z.array(z.union([z.string(), z.number()]))],
        "must be a count, or a list of ids",
      ),
      id: text,
    })
    .partial();
  const verification = verificationSchema(dir);

  const own: Record<string, [z.ZodType, string]> = {
    harness: [
      z.union([harness, variants], 'must be an adapter, "./file.ts#export" or a table of named harnesses'),
      'An adapter, "./file.ts#export", { adapter, …options }, or a table of such variants by name.',
    ],
    workspaceTemplate: [existing("folder"), z.globalRegistry.get(dataOptions.workspaceTemplate)?.description ?? ""],
    replay: [z.strictObject({ log: existing("log") }), z.globalRegistry.get(dataOptions.replay)?.description ?? ""],
    script: [
      z.union([z.array(reply), reference(dir)], 'must be a list of replies, or "./file.ts#export"'),
      "A scripted model, in place of a provider.",
    ],
    handlers: [reference(dir), 'A list of msw handlers: "./file.ts#export".'],
    programmaticCollect: [
      z.union([z.literal(true), text, collect], "must be true, a folder, or { dir, schema, expected, id }"),
      "Gathers sub-agents' JSON results from the workspace, and fails the case when any is missing or invalid.",
    ],
    asserts: [z.array(assertSchema(dir)), "Matchers, checked in order."],
    verification: [
      z.union(
        [verification, z.array(verification)],
        "must be a mapping with a level (compiled, external-verifier, vote or model-self), or a list of them",
      ),
      "Evidence for the verdict, checked after the asserts.",
    ],
  };
  return z.strictObject({
    id: z.string().trim().min(1).describe("Names the case, its recordings and its baseline. Unique in the project."),
    ...dataOptions,
    ...Object.fromEntries(
      Object.entries(own).map(([key, [schema, description]]) => [key, schema.optional().describe(description)]),
    ),
  });
}
