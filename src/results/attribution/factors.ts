import { digest } from "../../shared/digest.ts";

/**
 * What a result depended on, by name: `"setting temperature": "0.7"`, `"package openai": "6.4.0"`, or a digest, as for
 * `"file tools.ts"`. A factor with several values lists them.
 */
export type Factors = Record<string, string>;

/** Starts the name of a factor that lists what only the model calls after the first one showed. */
export const LATER = "later ";

const SEPARATOR = ", ";

export function listOf(values: Iterable<string>): string {
  return [...values].join(SEPARATOR);
}

export function valuesOf(factor: string | undefined): string[] {
  return factor === undefined ? [] : factor.split(SEPARATOR);
}

/** Collects the distinct values of each name. */
export function joinFactors(pairs: readonly (readonly [name: string, value: string | undefined])[]): Factors {
  const values = new Map<string, Set<string>>();
  for (const [name, value] of pairs) {
    if (value !== undefined) values.set(name, (values.get(name) ?? new Set<string>()).add(value));
  }
  return Object.fromEntries([...values].map(([name, all]) => [name, listOf([...all].sort())]));
}

/** Long enough to tell a text from its own earlier version, which is all that a factor is compared with. */
export function shortDigest(content: string): string {
  return digest(content).slice(0, 8);
}
