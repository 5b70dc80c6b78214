import type { RunnerTask, RunnerTaskResultPack, UserConsoleLog, WorkerGlobalState } from "vitest";
import { redact } from "../cassette/redact.ts";
import { plainText } from "../report/plain-text.ts";

// oxlint-disable-next-line no-control-regex
const COLOUR = /(\x1b\[(?:[127]|2[27]|[349]\d)m)/;
const cleaned = new WeakSet<object>();

/** For each message of a worker that can hold a test's text: how to clean its first argument. */
const CLEANERS: Record<string, (subject: never) => unknown> = {
  onUserConsoleLog: (log: UserConsoleLog) => ({ ...log, content: redact(log.content) }),
  onUnhandledError: (error: unknown) => clean(error),
  onTaskUpdate: (packs: RunnerTaskResultPack[]) => packs.map(([id, result, meta]) => [id, cleanResult(result), meta]),
  onCollected: (files: RunnerTask[]) => files.map((file) => Object.assign(file, { result: cleanResult(file.result) })),
};

/**
 * Takes secrets out of all that a worker tells Vitest, which prints it and writes it to blobs and JUnit files. In
 * errors, a model's terminal escapes and workflow commands also become plain text.
 */
export function cleanReports(state: WorkerGlobalState): void {
  if (cleaned.has(state.rpc)) return;
  state.rpc = new Proxy(state.rpc, {
    get(rpc, method) {
      const send = Reflect.get(rpc, method) as (...args: unknown[]) => unknown;
      if (!Object.hasOwn(CLEANERS, method)) return send;
      return (subject: never, ...rest: unknown[]) => send(CLEANERS[method as string]!(subject), ...rest);
    },
  });
  cleaned.add(state.rpc);
}

type Result = RunnerTask["result"] & { note?: string };

function cleanResult(result: Result | undefined): Result | undefined {
  if (!result?.errors && !result?.note) return result;
  return { ...result, errors: clean(result.errors), note: clean(result.note) };
}

/** A serialized error can refer to itself. */
function clean<T>(value: T, copies = new Map<unknown, unknown>()): T {
  if (typeof value === "string") return cleanText(value) as T;
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value) as T;
  const copy = (Array.isArray(value) ? [] : {}) as Record<string, unknown>;
  copies.set(value, copy);
  for (const [key, item] of Object.entries(value)) copy[redact(key)] = clean(item, copies);
  return copy as T;
}

/** Vitest colours its diffs here in the worker. The colours stay, unless one of them splits a secret. */
function cleanText(text: string): string {
  const pieces = text.split(COLOUR);
  const uncoloured = pieces.filter((_, index) => index % 2 === 0).join("");
  const redacted = redact(uncoloured);
  if (redacted !== uncoloured) return plainText(redacted);
  if (process.env.NO_COLOR) return plainText(text);
  return pieces.map((piece, index) => (index % 2 === 0 ? plainText(piece) : piece)).join("");
}
