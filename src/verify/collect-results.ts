import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, parse } from "node:path";
import * as z from "zod/mini";
import { messageOf } from "../shared/errors.ts";
import { parseOptions } from "../shared/options.ts";
import { ofType, strictObject, wholeNumber } from "../shared/schemas.ts";
import { count } from "../shared/text.ts";
import { isId, select, selectorSchema } from "./handoff-loss.ts";
import { type ResultSchema, type Validation, validatorOf } from "./result-schema.ts";

const resultIds = z.readonly(z.array(z.union([z.string(), z.number()])));

const collectOptionsSchema = strictObject({
  /** The ids that must be there, or how many results. */
  expected: z.optional(z.union([wholeNumber, resultIds], "must be a count, or a list of ids")),
  /** What identifies a result. Default: its `id` field, or else the name of a file that holds only that result. */
  id: z.optional(selectorSchema),
});

/**
 * What `collectResults` takes.
 *
 * @example
 * const options: CollectOptions = { expected: ["a", "b"], id: "ticket" };
 */
export interface CollectOptions extends z.input<typeof collectOptionsSchema> {}

export const programmaticCollectSchema = strictObject({
  /** Relative to the workspace. Default `results`. */
  dir: z.optional(z.string()),
  schema: z.optional(
    ofType<ResultSchema<unknown>>("a Standard Schema or a JSON Schema", (value) => Object(value) === value),
  ),
  ...collectOptionsSchema.shape,
});

/**
 * The results that were read from a folder, and what is wrong with them.
 *
 * @example
 * const { results, missing }: Collected = collectResults("results", Answer, { expected: ["a", "b"] });
 */
export interface Collected<T = unknown> {
  /** The valid results, in the natural order of their ids. Of a duplicated id, the first. */
  results: T[];
  /** The id of each of `results`. */
  ids: string[];
  /** Expected ids that have no valid result. */
  missing: string[];
  /** Ids that were not expected. Their results are kept. */
  unexpected: string[];
  duplicated: { id: string; files: string[] }[];
  /** `file` is relative to the folder, and ends in `:line` or `[index]` when it holds several results. */
  invalid: { file: string; problem: string }[];
  /** One sentence for each of the above, and for an empty folder or a wrong count. Empty when all is well. */
  problems: string[];
}

type Entry = { file: string; fallbackId?: string } & Validation<unknown>;

const MAX_FILE_BYTES = 256 * 1024 * 1024;

/**
 * Gathers sub-agents' results by program, so that none depends on a model's summary. Reads every `.json`, `.jsonl`
 * and `.ndjson` file under `dir`. A file holds one result or a list of them.
 *
 * @example
 * const { results, problems } = collectResults(join(trajectory.workspace, "results"), Answer, { expected: 373 });
 */
export function collectResults<T = unknown>(
  dir: string,
  schema?: ResultSchema<T>,
  options: CollectOptions = {},
): Collected<T> {
  parseOptions("collectResults", collectOptionsSchema, options);
  const validate = validatorOf(schema);
  // oxlint-disable-next-line typescript/unbound-method -- `compare` is a getter that returns a bound function.
  const { compare } = new Intl.Collator("en", { numeric: true });
  const found = new Map<string, { value: T; files: string[] }>();
  const invalid: Collected["invalid"] = [];

  const files = statSync(dir, { throwIfNoEntry: false })?.isDirectory() ? resultFiles(dir, "").sort(compare) : [];
  for (const entry of files.flatMap((file) => readEntries(dir, file, validate))) {
    const { file } = entry;
    const checked = "problem" in entry ? entry : validate(entry.value);
    if ("problem" in checked) {
      invalid.push({ file, problem: checked.problem });
      continue;
    }
    const raw = "value" in entry ? entry.value : undefined;
    const id = select(raw, options.id ?? "id") ?? (options.id ? undefined : entry.fallbackId);
    if (!isId(id)) invalid.push({ file, problem: "it has no id. Name the field with the `id` option." });
    else if (typeof id === "number" && Math.abs(id) > Number.MAX_SAFE_INTEGER)
      invalid.push({ file, problem: "its id is too large a number to read exactly. Write it as text." });
    else if (found.has(String(id))) found.get(String(id))?.files.push(file);
    else found.set(String(id), { value: checked.value, files: [file] });
  }

  const sorted = [...found].sort(([a], [b]) => compare(a, b));
  const ids = sorted.map(([id]) => id);
  const { expected } = options;
  const wanted = new Set(typeof expected === "object" ? expected.map(String) : ids);
  const missing = [...wanted].filter((id) => !found.has(id));
  const unexpected = ids.filter((id) => !wanted.has(id));
  const duplicated = sorted.filter(([, { files }]) => files.length > 1).map(([id, { files }]) => ({ id, files }));
  const problems = [
    ...invalid.map(({ file, problem }) => `${file} is invalid: ${problem}`),
    ...duplicated.map(({ id, files }) => `"${id}" is duplicated: ${files.join(", ")}`),
    ...missing.map((id) => `"${id}" is missing`),
    ...unexpected.map((id) => `"${id}" was not expected`),
  ];
  if (typeof expected === "number" && expected !== ids.length) {
    problems.push(`expected ${count(expected, "result")}, and found ${ids.length}`);
  } else if (expected === undefined && ids.length === 0) problems.push(`there are no results in ${dir}`);
  return { results: sorted.map(([, { value }]) => value), ids, missing, unexpected, duplicated, invalid, problems };
}

function resultFiles(dir: string, prefix: string): string[] {
  return readdirSync(join(dir, prefix), { withFileTypes: true }).flatMap((entry) => {
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    if (entry.isDirectory()) return resultFiles(dir, `${prefix}${entry.name}/`);
    return /\.(json|jsonl|ndjson)$/i.test(entry.name) ? [prefix + entry.name] : [];
  });
}

function readEntries(dir: string, file: string, validate: (value: unknown) => Validation<unknown>): Entry[] {
  const path = join(dir, file);
  const stats = lstatSync(path);
  if (!stats.isFile()) return [{ file, problem: "it is not a regular file." }];
  if (stats.size > MAX_FILE_BYTES) return [{ file, problem: "it is larger than 256 MB." }];
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    return [{ file, problem: messageOf(error) }];
  }
  if (!/\.json$/i.test(file)) {
    return text.split("\n").flatMap((line, index) => (line.trim() ? [parseEntry(`${file}:${index + 1}`, line)] : []));
  }
  const entry = parseEntry(file, text);
  if ("problem" in entry) return [entry];
  const { value } = entry;
  const isValid = (item: unknown): boolean => "value" in validate(item);
  if (Array.isArray(value) && (!isValid(value) || value.every(isValid))) {
    return value.map((item: unknown, index) => ({ file: `${file}[${index}]`, value: item }));
  }
  return [{ ...entry, fallbackId: file.slice(0, -parse(file).ext.length) }];
}

function parseEntry(file: string, text: string): Entry {
  try {
    return { file, value: JSON.parse(text) };
  } catch (error) {
    return { file, problem: `it is not JSON: ${messageOf(error).replace(/\s+/g, " ")}` };
  }
}
