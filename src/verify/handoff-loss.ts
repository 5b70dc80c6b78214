import * as z from "zod/mini";
import { configError } from "../shared/errors.ts";
import { canonicalJson, isObject } from "../shared/json.ts";
import { parseOptions } from "../shared/options.ts";
import { percent } from "../shared/percent.ts";
import { callback, strictObject } from "../shared/schemas.ts";
import { shorten } from "../shared/text.ts";

/** Results with ids: a list of objects, or values by id. A bare string or number in a list is its own id. */
export type Results = readonly unknown[] | ReadonlyMap<string | number, unknown> | Readonly<Record<string, unknown>>;

/** A field's name, or a function of one result. */
export const selectorSchema = z.union([z.string(), callback<(result: never) => unknown>()]);
export type Selector = z.input<typeof selectorSchema>;

const handoffOptionsSchema = strictObject({
  /** What identifies a result in a list. Default `"id"`. */
  id: z.optional(selectorSchema),
  /** What must survive of a result. Default: all of it. */
  value: z.optional(selectorSchema),
});

/**
 * What `handoffLoss` takes.
 *
 * @example
 * const options: HandoffOptions = { id: "ticket", value: "answer" };
 */
export interface HandoffOptions extends z.input<typeof handoffOptionsSchema> {}

/**
 * How much of what was produced survived in what was reported.
 *
 * @example
 * const { lost }: HandoffLoss = handoffLoss([{ id: "a" }, { id: "b" }], [{ id: "a" }]); // ["b"]
 */
export interface HandoffLoss {
  produced: number;
  /** How many results were reported unchanged. */
  kept: number;
  /** `kept / produced`. */
  keptShare: number;
  /** The ids that were produced and not reported. */
  lost: string[];
  /** Reported with another value. */
  altered: { id: string; produced: unknown; reported: unknown }[];
  /** The ids that were reported and never produced. */
  invented: string[];
  /** The ids that were reported more than once. */
  duplicated: string[];
  /** Such as "207 of 373 kept (55.5%): 166 lost". */
  summary: string;
}

/**
 * Compares what sub-agents produced with what reached the final report, by id and value.
 *
 * @example
 * const { lost, keptShare } = handoffLoss(collected.results, JSON.parse(trajectory.finalResponse));
 */
export function handoffLoss(produced: Results, reported: Results, options: HandoffOptions = {}): HandoffLoss {
  parseOptions("handoffLoss", handoffOptionsSchema, options);
  const before = byId(produced, "produced", options);
  const after = byId(reported, "reported", options);
  if (before.size === 0)
    throw configError("handoffLoss was given no produced results, so there is nothing to compare.");
  const lost: string[] = [];
  const altered: HandoffLoss["altered"] = [];
  for (const [id, [value, ...others]] of before) {
    if (others.length > 0) throw configError(`handoffLoss: the id "${id}" was produced twice. Make each id unique.`);
    const copies = after.get(id);
    const changed = copies?.findIndex((copy) => canonicalJson(copy) !== canonicalJson(value)) ?? -1;
    if (!copies) lost.push(id);
    else if (changed >= 0) altered.push({ id, produced: value, reported: copies[changed] });
  }
  const invented = [...after.keys()].filter((id) => !before.has(id));
  const duplicated = [...after].filter(([, copies]) => copies.length > 1).map(([id]) => id);
  const kept = before.size - lost.length - altered.length;
  const keptShare = kept / before.size;
  const faults = Object.entries({ lost, altered, invented, duplicated })
    .filter(([, list]) => list.length > 0)
    .map(([word, list]) => `${list.length} ${word}`);
  const heading = `${kept} of ${before.size} kept (${percent(keptShare)})`;
  const summary = faults.length > 0 ? `${heading}: ${faults.join(", ")}` : heading;
  return { produced: before.size, kept, keptShare, lost, altered, invented, duplicated, summary };
}

/** The part of `result` that `selector` names, or `undefined`. */
export function select(result: unknown, selector: Selector): unknown {
  if (typeof selector === "function") return selector(result as never);
  return isObject(result) ? result[selector] : undefined;
}

export function isId(value: unknown): value is string | number {
  return typeof value === "string" || typeof value === "number";
}

function byId(results: Results, side: string, options: HandoffOptions): Map<string, unknown[]> {
  const values = new Map<string, unknown[]>();
  for (const [id, result] of entriesOf(results, side, options.id ?? "id")) {
    const value = options.value && isObject(result) ? select(result, options.value) : result;
    if (value === undefined && side === "produced") {
      throw configError(
        `handoffLoss: the produced result "${id}" has no value to compare. Check the \`value\` option.`,
      );
    }
    const copies = values.get(String(id));
    if (copies) copies.push(value);
    else values.set(String(id), [value]);
  }
  return values;
}

function entriesOf(results: Results, side: string, selector: Selector): Iterable<[string | number, unknown]> {
  if (results instanceof Map) return results;
  if (results instanceof Promise)
    throw configError(`handoffLoss was given a promise of the ${side} results. Await it.`);
  if (results instanceof Set) return entriesOf([...results], side, selector);
  if (isObject(results)) return Object.entries(results);
  if (!Array.isArray(results)) {
    throw configError(`handoffLoss needs the ${side} results as a list or an object, not ${typeof results}.`);
  }
  return results.map((result: unknown, index) => {
    const id = isId(result) && typeof selector === "string" ? result : select(result, selector);
    if (isId(id)) return [id, result];
    const shown = shorten(String(JSON.stringify(result)), 80);
    throw configError(`handoffLoss: ${side}[${index}] has no id: ${shown}. Name the field with the \`id\` option.`);
  });
}
