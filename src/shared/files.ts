import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { JSONError } from "parse-json";
import { conflictLine } from "./conflicts.ts";
import { configError, messageOf } from "./errors.ts";
import { requireLazily } from "./lazy.ts";

const utf8 = new TextDecoder();

/** A UTF-8 file's text, without its byte-order mark. */
export function readText(path: string): string {
  return utf8.decode(readFileSync(path));
}

/** `path.relative` for a normalised path, which costs nothing for one inside the folder. */
export function pathFrom(folder: string, path: string): string {
  return path.startsWith(folder + sep) ? path.slice(folder.length + 1) : relative(folder, path);
}

/** Parses a JSON file. A syntax error names the file, as `shownAs`, and ends with `fix`. */
export function readJson(path: string, shownAs: string, fix: string): unknown {
  try {
    return JSON.parse(readText(path));
  } catch (error) {
    const fault = error instanceof SyntaxError ? `it ${jsonFault(readText(path))}` : messageOf(error);
    throw configError(`${shownAs} cannot be read: ${fault}\n${fix}`);
  }
}

/** For a text that is not JSON: "is not valid JSON at line 3 (the reason)". */
export function jsonFault(text: string): string {
  const conflict = conflictLine(text);
  if (conflict) return `has an unresolved merge conflict at line ${conflict}`;
  try {
    requireLazily<typeof import("parse-json")>("parse-json").default(text);
    return "is valid JSON";
  } catch (error) {
    // Only the line's number is shown, because the line itself may be many megabytes long.
    const { rawCodeFrame, cause } = error as JSONError;
    const endsEarly = messageOf(cause).includes("end of JSON");
    const line = endsEarly ? text.split("\n").length : /^> *(\d+) \|/m.exec(rawCodeFrame)?.[1];
    return `is not valid JSON${line ? ` at line ${line}` : ""} (${messageOf(cause)})`;
  }
}

/**
 * Replaces a file in one step, so that a crash or a full disk leaves the old content whole. For a file that users
 * commit, pass `outputDir`: it is then written there first, so that a kill leaves nothing half-written beside it.
 */
export function writeAtomic(path: string, content: string | Buffer, outputDir?: string): void {
  mkdirSync(dirname(path), { recursive: true });
  const old = statSync(path, { throwIfNoEntry: false });
  const target = old ? realpathSync(path) : path;
  const staged = join(outputDir === undefined ? dirname(target) : join(outputDir, "tmp"), `.${randomUUID()}`);
  mkdirSync(dirname(staged), { recursive: true });
  try {
    // `write-file-atomic` takes a short write, as on a full disk, for a whole one.
    writeFileSync(staged, content, { flush: true, mode: old?.mode });
    renameSync(staged, target);
  } catch (error) {
    rmSync(staged, { force: true });
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
    writeAtomic(path, content);
  }
}
