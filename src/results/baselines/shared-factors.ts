import { isObject } from "../../shared/json.ts";
import type { Factors } from "../attribution/factors.ts";

/** A case's factors where they differ from those that its file shares. `null` takes a shared one away. */
export type OwnFactors = Record<string, string | null>;

const PER_CASE = new Set(["prompt", "input", "check", "replies", "steps"]);

/** The factors that more than half of the cases have in common, which a baseline stores once. */
export function sharedFactors(cases: readonly { factors?: Factors }[]): Factors {
  const counts = new Map<string, number>();
  const shared: Factors = {};
  for (const [name, value] of cases.flatMap(({ factors }) => Object.entries(factors ?? {}))) {
    const key = `${name}\0${value}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    if (counts.get(key)! > cases.length / 2 && !PER_CASE.has(name)) shared[name] = value;
  }
  return sorted(Object.entries(shared));
}

export function withoutShared(factors: Factors | undefined, shared: Factors): OwnFactors | undefined {
  if (!factors) return undefined;
  const names = Object.keys({ ...shared, ...factors }).filter((name) => factors[name] !== shared[name]);
  return sorted(names.map((name) => [name, factors[name] ?? null]));
}

export function withShared(own: OwnFactors | undefined, shared: Factors): Factors | undefined {
  return own && (sorted(Object.entries({ ...shared, ...own }).filter(([, value]) => value !== null)) as Factors);
}

/** Whether a value read from a baseline is missing, or a table of factors. */
export function isFactors(value: unknown): boolean {
  if (value === undefined) return true;
  return isObject(value) && Object.values(value).every((each) => each === null || typeof each === "string");
}

function sorted<Value>(entries: [string, Value][]): Record<string, Value> {
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
