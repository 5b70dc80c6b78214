import { en } from "zod/locales";
import * as z from "zod/mini";
import { didYouMean } from "./suggest.ts";
import { shorten } from "./text.ts";

export const text = z.string().check(z.minLength(1, "must not be empty"));
export const texts = z.array(text);

const inEnglish = { error: en().localeError, reportInput: true };

/** One sentence for each thing that is wrong with a set of options. */
export function problemsOf(schema: z.ZodMiniObject, options: unknown): string[] {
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
