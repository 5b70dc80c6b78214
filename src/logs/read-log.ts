import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { nestsTooDeep } from "../cassette/limits.ts";
import { asText } from "../protocols/fields.ts";
import { messageOf } from "../shared/errors.ts";
import { isObject, type Json } from "../shared/json.ts";
import { readAtif } from "./formats/atif.ts";
import { readChatMessages } from "./formats/chat-messages.ts";
import { isClaudeCodeRecord, readClaudeCode } from "./formats/claude-code.ts";
import { isCodexRecord, readCodex } from "./formats/codex.ts";
import { isDshHeader, readDsh } from "./formats/dsh.ts";
import { isPiHeader, readPi } from "./formats/pi.ts";
import { LogFile } from "./log-file.ts";
import { logFileAt } from "./log-path.ts";
import type { Log } from "./types.ts";

const LINE_FORMATS = [
  { recognises: isDshHeader, read: readDsh },
  { recognises: isPiHeader, read: readPi },
  { recognises: isCodexRecord, read: readCodex },
  { recognises: isClaudeCodeRecord, read: readClaudeCode },
];
const KNOWN =
  "Retread reads cassettes, the session logs of dsh, Claude Code, Codex and Pi, ATIF, and Chat Completions message lists.";
/** How many lines of bookkeeping may come before the first that shows the format. */
const LINES_TRIED = 1000;
const MAX_DEPTH = 200;

/** The file at `path`, or the newest log in a dsh session's folder. */
export function openLog(path: string, shownAs: string): LogFile {
  const found = logFileAt(path);
  const file = new LogFile(found, found === path ? shownAs : join(shownAs, basename(found)));
  if (statSync(found, { throwIfNoEntry: false })?.isDirectory()) {
    throw file.error("this is a folder with no dsh session in it. Name the log file itself.");
  }
  return file;
}

export function readLog(file: LogFile): Log {
  const log = readAnyFormat(file);
  for (const call of log.conversations.flatMap(({ steps }) => steps.flatMap((step) => step.toolCalls))) {
    if (nestsTooDeep(call.args, MAX_DEPTH) || nestsTooDeep(call.result, MAX_DEPTH)) {
      throw file.error(`a call of ${call.name} holds JSON nested more than ${MAX_DEPTH} deep, which is the limit.`);
    }
  }
  return log;
}

function readAnyFormat(file: LogFile): Log {
  const { text } = file;
  if (!/\S/.test(text)) throw file.error(`the file is empty. ${KNOWN}`);
  if (text.slice(0, 100).includes("\0")) throw file.error("this is not UTF-8 text. Unpack it, or save it as UTF-8.");
  let document: Json | undefined;
  let syntaxError: unknown;
  try {
    document = JSON.parse(text) as Json;
  } catch (error) {
    syntaxError = error;
  }

  if (Array.isArray(document)) return readChatMessages(document, "", file);
  if (isObject(document) && "schema_version" in document) return readAtif(document, file);
  if (isObject(document)) {
    // A request body, or a τ-bench record.
    const messages = document.messages ?? document.traj;
    if (Array.isArray(messages)) return readChatMessages(messages, asText(document.model), file);
  }

  let opensWithRecord: boolean | undefined;
  for (const { record, number } of file.lines()) {
    opensWithRecord ??= record !== undefined;
    const format = record && LINE_FORMATS.find(({ recognises }) => recognises(record));
    if (format) return format.read(file);
    if (opensWithRecord && typeof record?.role === "string") {
      return readChatMessages(
        Array.from(file.records("refuse"), (line) => line.record),
        "",
        file,
      );
    }
    if (number >= LINES_TRIED) break;
  }
  const fault =
    syntaxError && !opensWithRecord
      ? `this is not valid JSON (${messageOf(syntaxError).replace(/[\s\p{C}]+/gu, " ")})`
      : "the format is unknown";
  throw file.error(`${fault}. ${KNOWN}`);
}
