import type { TestRunner } from "vitest";
import { Secrets } from "../secrets/secrets.ts";
import { plainText } from "../shared/plain-text.ts";
import { filterReports } from "./vitest-internals.ts";

// oxlint-disable-next-line no-control-regex
const COLOUR = /(\x1b\[(?:[127]|2[27]|[349]\d)m)/;
/** Those of every trial that this worker has run, since any later test may print one. */
const secrets = new Secrets();
const { redact } = secrets;

/**
 * Takes secrets out of what a worker tells Vitest, which prints it and writes it to blobs and JUnit files. In errors,
 * a model's terminal escapes and workflow commands also become plain text. Gives the secrets that it looks for.
 */
export function cleanReports(runner: TestRunner): Secrets {
  filterReports(runner, { log: redact, value: clean });
  return secrets;
}

/** A serialized error can refer to itself. */
function clean<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value === "string") return plainText(redact(value)) as T;
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const copy = (Array.isArray(value) ? [] : {}) as Record<string, unknown>;
  copies.set(value, copy);
  for (const [key, item] of Object.entries(value)) {
    copy[key] = key === "diff" && typeof item === "string" ? cleanDiff(item, value) : clean(item, copies);
  }
  return copy as T;
}

/** Vitest colours its diffs here in the worker. The colours stay, unless they could split a secret or be a model's. */
function cleanDiff(diff: string, { actual, expected }: { actual?: unknown; expected?: unknown }): string {
  const hasOwnEscapes = [actual, expected].some((text) => typeof text === "string" && text.includes("\x1b"));
  const pieces = diff.split(COLOUR);
  const uncoloured = pieces.filter((_, index) => index % 2 === 0).join("");
  if (hasOwnEscapes || redact(uncoloured) !== uncoloured) return clean(uncoloured);
  return pieces.map((piece, index) => (index % 2 === 0 ? plainText(piece) : piece)).join("");
}
