import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { configError, messageOf, type RetreadError } from "../shared/errors.ts";
import { isObject, tryParseJson, type JsonObject } from "../shared/json.ts";
import { count } from "../shared/text.ts";
import { unzstd } from "../shared/zstd.ts";
import { isZstd, wholeFrames } from "./zstd.ts";

/** Just under the longest string that V8 holds. */
const MAX_BYTES = 500_000_000;
const TOO_LARGE = "it holds more than 500 MB, which is the limit";
/** Codex's first line holds its whole base prompt. */
const HEADER_BYTES = 256 * 1024;

/** One file of a log. All files of a log add to the same notes. */
export class LogFile {
  readonly path: string;
  readonly shownAs: string;
  readonly notes: string[];
  #text?: string;

  constructor(path: string, shownAs: string, notes: string[] = []) {
    this.path = path;
    this.shownAs = shownAs;
    this.notes = notes;
  }

  /** Another file of the same log. */
  related(path: string): LogFile {
    return new LogFile(path, join(dirname(this.shownAs), relative(dirname(this.path), path)), this.notes);
  }

  note(text: string): void {
    this.notes.push(`${this.shownAs}: ${text}`);
  }

  error(text: string): RetreadError {
    return configError(`${this.shownAs}: ${text}`);
  }

  get text(): string {
    try {
      return (this.#text ??= new TextDecoder().decode(this.#bytes()));
    } catch (error) {
      const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
      throw this.error(missing ? "there is no such file. Check the path." : `cannot be read: ${messageOf(error)}.`);
    }
  }

  /** The first record, read without the rest of the file. Empty when there is none: the file may be anything. */
  header(): JsonObject {
    try {
      const buffer = Buffer.allocUnsafe(HEADER_BYTES);
      const descriptor = openSync(this.path, "r");
      try {
        const bytes = buffer.subarray(0, readSync(descriptor, buffer));
        const head = isZstd(bytes) ? Buffer.concat(unzstd(bytes, HEADER_BYTES, { whole: false }).parts) : bytes;
        const record = tryParseJson(/\S.*/.exec(new TextDecoder().decode(head))?.[0] ?? "");
        return isObject(record) ? record : {};
      } finally {
        closeSync(descriptor);
      }
    } catch {
      return {};
    }
  }

  /** The lines that are not blank, counted from 1. `record` is missing when a line holds no JSON object. */
  *lines(): Generator<{ record?: JsonObject; number: number }> {
    const { text } = this;
    for (let start = 0, number = 1; start < text.length; number++) {
      const found = text.indexOf("\n", start);
      const end = found < 0 ? text.length : found;
      const line = text.slice(start, end).trim();
      start = end + 1;
      if (line === "") continue;
      const value = line.startsWith("{") ? tryParseJson(line) : undefined;
      yield { record: isObject(value) ? value : undefined, number };
    }
  }

  /** The records of a JSON Lines file. A torn last line is noted. A broken line before it is noted or refused. */
  *records(brokenLine: "note" | "refuse"): Generator<{ record: JsonObject; number: number }> {
    const broken: number[] = [];
    let last = 0;
    for (const { record, number } of this.lines()) {
      if (brokenLine === "refuse" && broken.length > 0) {
        throw this.error(`line ${broken[0]} is not a JSON object, so an event is lost. Use an undamaged copy.`);
      }
      last = number;
      if (record) yield { record, number };
      else broken.push(number);
    }
    const torn = broken.at(-1) === last ? broken.pop() : undefined;
    if (broken.length > 0) this.note(`left out ${count(broken.length, "broken line")}, first line ${broken[0]}.`);
    if (torn) this.note(`the last line (${torn}) is torn, and was left out.`);
  }

  #bytes(): Uint8Array {
    if (statSync(this.path).size > MAX_BYTES) throw new Error(TOO_LARGE);
    const bytes = readFileSync(this.path);
    if (!isZstd(bytes)) return bytes;
    const frames = wholeFrames(bytes);
    const { parts, size } = unzstd(frames, MAX_BYTES);
    if (size > MAX_BYTES) throw new Error(TOO_LARGE);
    if (frames.length < bytes.length) this.note("the last zstd frame is torn, and was left out.");
    return Buffer.concat(parts);
  }
}
