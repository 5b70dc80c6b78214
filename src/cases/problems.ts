import { en } from "zod/locales";
import type * as z from "zod/mini";
import { shorten } from "../shared/text.ts";
import { projectOptionsSchema } from "./project-schema.ts";
import { caseOptionsSchema, runOptionsSchema } from "./schema.ts";
import { didYouMean } from "./suggest.ts";

const SCHEMAS = { case: caseOptionsSchema, run: runOptionsSchema, project: projectOptionsSchema };
const inEnglish = { error: en().localeError, reportInput: true };

/** One sentence for each thing that is wrong with a set of options. */
export function problemsOf(kind: keyof typeof SCHEMAS, options: unknown): string[] {
  const schema = SCHEMAS[kind];
  const issues = schema.safeParse(options, inEnglish).error?.issues ?? [];
  return issues.flatMap((issue) => describe(issue, Object.keys(schema.shape)));
}

function describe(issue: z.core.$ZodIssue, known: string[]): string[] {
  const place = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) =>
      place ? `Unknown option "${place}.${key}".` : `Unknown option "${key}".${didYouMean(key, known)}`,
    );
  }
  const { input } = issue;
  const isShort = typeof input === "string" || typeof input === "number";
  const given = isShort ? ` It is ${shorten(typeof input === "string" ? `"${input}"` : String(input), 60)}.` : "";
  return [`${place || "The options"}: ${issue.message}.${given}`];
}
