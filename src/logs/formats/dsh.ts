import { basename, dirname, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { asCount, asText } from "../../protocols/fields.ts";
import type { JsonObject } from "../../shared/json.ts";
import { noteMissingChildren, withDescendants } from "../family.ts";
import type { LogFile } from "../log-file.ts";
import type { Log } from "../types.ts";
import { readDshSession } from "./dsh-session.ts";

export function isDshHeader(record: JsonObject): boolean {
  return record.type === "session" && "createdAt" in record;
}

/** Reads a dsh session with those of its sub-agents. */
export function readDsh(file: LogFile): Log {
  const main = readDshSession(file);
  const conversations = withDescendants(main, subagentLogs(file, main.id), readDshSession);
  noteMissingChildren(file, conversations, ["subagent", "subagent_fork"]);
  return { conversations, cwd: asText(main.header.cwd), title: main.title ?? "Untitled" };
}

/** The logs of sub-agents, oldest first: beside `file` or, as dsh stores them, each in a folder named by its id. */
function subagentLogs(file: LogFile, ownId: string): { parentId: string; file: LogFile }[] {
  const folder = dirname(resolve(file.path));
  const paths =
    basename(folder) === ownId
      ? globSync("*/session*.jsonl{,.zstd}", { cwd: dirname(folder), absolute: true })
      : globSync("*.jsonl{,.zstd}", { cwd: folder, absolute: true });
  const found = paths
    .sort()
    .map((path) => file.related(path))
    .map((other) => ({ file: other, header: other.header() }))
    .filter(({ header }) => isDshHeader(header) && header.origin === "subagent" && header.id !== ownId)
    .sort((a, b) => asCount(a.header.version) - asCount(b.header.version));
  const newest = new Map(found.map((each) => [each.header.id, each]));
  return [...newest.values()]
    .sort((a, b) => asCount(a.header.createdAt) - asCount(b.header.createdAt))
    .map((each) => ({ parentId: asText(each.header.parentSession), file: each.file }));
}
