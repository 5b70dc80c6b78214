// Schemas for the values that YAML has no syntax for: patterns, and references to code.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { messageOf } from "../../shared/errors.ts";
import { readText } from "../../shared/files.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { escapeRegExp } from "../../shared/text.ts";
import { didYouMean } from "../suggest.ts";
import { Imported } from "./code.ts";

const OPERATORS = ["$matches", "$contains"];

/** A zod transform that turns what `convert` throws into an issue at that value. */
export function attempt<In, Out>(convert: (value: In) => Out): (value: In, context: z.RefinementCtx) => Out {
  return (value, context) => {
    try {
      return convert(value);
    } catch (error) {
      context.issues.push({ code: "custom", message: messageOf(error), input: value });
      return z.NEVER;
    }
  };
}

/** Any value, in which `{ $matches }` and `{ $contains }` stand for regular expressions. */
export const pattern = z.unknown().transform(attempt(toPattern)).meta({ id: "pattern" });

const regExp = z
  .strictObject({
    $matches: z.string().describe("A regular expression.").optional(),
    $flags: z.string().describe("Its flags, such as i.").optional(),
    $contains: z.string().describe("Text that must occur.").optional(),
  })
  .transform(attempt(toRegExp))
  .meta({ id: "regExp" });

export const name = z.union([z.string().min(1), regExp], "must be text, or { $matches: … }");

/** Text to look for. */
export const prose = z.union(
  [z.string().min(1).transform(attempt(notSlashed)), regExp],
  "must be text, or { $matches: … }. Put a number in quotes",
);

function notSlashed(text: string): string {
  const [, source, flags] = /^\/(.+)\/([imsu]*)$/.exec(text) ?? [];
  if (source === undefined) return text;
  const asPattern = `{ $matches: '${source.replaceAll("'", "''")}'${flags ? `, $flags: ${flags}` : ""} }`;
  throw new Error(`could be a pattern or a text. Write ${asPattern}, or { $contains: ${JSON.stringify(text)} }`);
}

function toPattern(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toPattern);
  if (!isObject(value)) return value;
  if (OPERATORS.some((key) => key in value)) return toRegExp(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toPattern(item)]));
}

function toRegExp({ $matches, $contains, $flags = "", ...rest }: JsonObject): RegExp {
  const [source, second] = [$matches, $contains].filter((given) => given !== undefined);
  if (
    typeof source !== "string" ||
    !source ||
    second !== undefined ||
    typeof $flags !== "string" ||
    Object.keys(rest).length > 0
  ) {
    throw new Error("a pattern is { $matches: text } or { $contains: text }, with $flags if you like");
  }
  return new RegExp($matches === undefined ? escapeRegExp(source) : source, $flags);
}

export function isReference(text: string): boolean {
  return /^\.\.?\//.test(text);
}

/** `./file.ts#export`, or `./file.ts` for its default export. `dir` is the case file's folder. */
export function toImported(reference: string, dir: string): Imported {
  if (!isReference(reference)) throw new Error('must name an export, as in "./file.ts#name"');
  const [, specifier = "", name = "default"] = /^(.*?)(?:#([^#/]*))?$/s.exec(reference)!;
  const file = resolve(dir, specifier);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`there is no file ${specifier}. Give its extension, and a path from the case file's folder`);
  }
  // Loading the module here would run it outside every case. A name that its text lacks is certainly not exported.
  const source = readText(file);
  const words = new Set(source.match(/[\p{ID_Continue}$]+/gu));
  if (!words.has(name) && !words.has("exports") && !/export\s*\*/.test(source) && /\.[cm]?[jt]sx?$/.test(file)) {
    const exported = [...source.matchAll(/^export (?:const|(?:async )?function) (\w+)/gm)].map((match) => match[1]!);
    const hint = didYouMean(name, exported) || (exported[0] ? ` Write, say, "${specifier}#${exported[0]}".` : "");
    throw new Error(`${specifier} has no export "${name}".${hint}`);
  }
  return new Imported(specifier, name);
}

export function reference(dir: string): z.ZodType<Imported, string> {
  return z.string().transform(attempt((text) => toImported(text, dir)));
}
