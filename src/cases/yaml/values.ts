// Schemas for the values that YAML has no syntax for: patterns, and references to code.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import { messageOf } from "../../shared/errors.ts";
import { readText } from "../../shared/files.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { text } from "../../shared/schemas.ts";
import { escapeRegExp } from "../../shared/text.ts";
import { didYouMean } from "../../shared/suggest.ts";
import { Imported } from "./code.ts";

const OPERATORS = ["$matches", "$contains"];
const NEAR_MISSES = ["$match", "$regex", "$contain"];

/** `schema`, with its value converted. What `convert` throws becomes a problem at that value. */
export function converted<In, Out>(schema: z.ZodMiniType<In>, convert: (value: In) => Out): z.ZodMiniType<Out> {
  const transform = z.transform((value: In, context) => {
    // zod goes on after an unknown key, with a value that lacks it.
    if (context.issues.length > 0) return z.NEVER;
    try {
      return convert(value);
    } catch (error) {
      context.issues.push({ code: "custom", message: messageOf(error), input: value });
      return z.NEVER;
    }
  });
  return z.pipe(schema, transform) as z.ZodMiniType<Out>;
}

/** An optional field that only YAML has, with the sentence that editors show for it. */
export function field(schema: z.ZodMiniType, description: string): z.ZodMiniType {
  return z.optional(schema).check(z.describe(description));
}

/** Any value, in which `{ $matches }` and `{ $contains }` stand for regular expressions. */
export const pattern = converted(z.unknown(), toPattern).check(z.meta({ id: "pattern" }));

export const regExp = converted(
  z.strictObject(
    {
      $matches: field(z.string(), "A regular expression."),
      $flags: field(z.string(), "Its flags, such as i."),
      $contains: field(z.string(), "Text that must occur."),
    },
    { error: ({ code }) => (code === "invalid_type" ? "must be { $matches: … }" : undefined) },
  ),
  (given) => toRegExp(given as JsonObject),
).check(z.meta({ id: "regExp" }));

export const plainName = converted(text, pathOrNotSlashed);

export const name = z.union([plainName, regExp]);

/** Text to look for. */
export const prose = z.union([converted(text, notSlashed), regExp]);

function notSlashed(text: string): string {
  const [, source, flags] = /^\/(.+)\/([imsu]*)$/.exec(text) ?? [];
  if (source === undefined) return text;
  const asPattern = `{ $matches: '${source.replaceAll("'", "''")}'${flags ? `, $flags: ${flags}` : ""} }`;
  throw new Error(`could be a pattern or a text. Write ${asPattern}, or { $contains: ${JSON.stringify(text)} }`);
}

/** Refuses `/text/`, unless it is a folder. A regular expression read as text would match nothing, and so pass under `not`. */
function pathOrNotSlashed(text: string): string {
  return /^[\p{L}\p{N}_.*/-]+\/$/u.test(text) ? text : notSlashed(text);
}

function toPattern(value: unknown): unknown {
  if (typeof value === "string") return pathOrNotSlashed(value);
  if (Array.isArray(value)) return value.map(toPattern);
  if (!isObject(value)) return value;
  if (OPERATORS.some((key) => key in value) || NEAR_MISSES.some((key) => typeof value[key] === "string"))
    return toRegExp(value);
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
  if (!/\.[cm]?[jt]sx?$/.test(specifier))
    throw new Error(`${specifier} must be a module, with its extension, such as .ts`);
  const file = resolve(dir, specifier);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new Error(`there is no file ${specifier}. Give a path from the case file's folder`);
  }
  // Loading the module here would run it outside every case. A name that its text lacks is certainly not exported.
  const source = readText(file);
  const words = new Set(source.match(/[\p{ID_Continue}$]+/gu));
  if (!words.has(name) && !words.has("exports") && !/export\s*\*/.test(source)) {
    const exported = [...source.matchAll(/^export (?:const|(?:async )?function) (\w+)/gm)].map((match) => match[1]!);
    const hint = didYouMean(name, exported) || (exported[0] ? ` Write, say, "${specifier}#${exported[0]}".` : "");
    throw new Error(`${specifier} has no export "${name}".${hint}`);
  }
  return new Imported(specifier, name);
}

export function reference(dir: string): z.ZodMiniType<Imported> {
  return converted(z.string(), (given) => toImported(given, dir));
}
