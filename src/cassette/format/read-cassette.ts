import { statSync } from "node:fs";
import { protocolNamed } from "../../protocols/index.ts";
import type { ProtocolName } from "../../protocols/types.ts";
import { configError, messageOf, RetreadError } from "../../shared/errors.ts";
import { readText } from "../../shared/files.ts";
import { isObject } from "../../shared/json.ts";
import { CASSETTE_BYTES } from "../limits.ts";
import type { Cassette, Exchange, SeenRequest } from "../types.ts";
import { applyDelta, historyKeyOf, type RequestDelta } from "./request-delta.ts";
import { findShapeFault } from "./schema.ts";
import { replyDigest } from "./stored-reply.ts";
import { FORMAT_VERSION } from "./write-cassette.ts";

interface StoredExchange extends Pick<Exchange, "reply" | "digest"> {
  call: Pick<Exchange, "kind" | "agent" | "judge" | "unfinished" | "after"> &
    Partial<Exchange["timing"]> & { number: number; protocol?: ProtocolName };
  request: SeenRequest & Partial<RequestDelta>;
}

interface StoredCassette extends Pick<Cassette, "case" | "scripted"> {
  clock: { start: string; end: string; utcOffset: number; timeZone: string };
  volatile?: Cassette["volatile"];
  exchanges: StoredExchange[];
}

/** The cassette at `path`, or nothing when there is no file. Errors call it `shownAs`, and end with `fix`. */
export function readCassette(path: string, shownAs: string, fix: string): Cassette | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw configError(`The cassette ${shownAs} is not a file. Remove it.\n${fix}`);
  if (stats.size > CASSETTE_BYTES)
    throw configError(`The cassette ${shownAs} is over the limit of ${CASSETTE_BYTES / 2 ** 20} MiB.\n${fix}`);
  return parseCassette(readText(path), shownAs, fix);
}

export function parseCassette(text: string, shownAs: string, fix: string): Cassette {
  const refuse = (fault: string): RetreadError => configError(`The cassette ${shownAs} ${fault}\n${fix}`);
  const file = parseFile(text, refuse);
  if (!isObject(file) || typeof file.retread !== "number")
    throw refuse('is corrupt: it has no "retread" format version.');
  if (file.retread > FORMAT_VERSION) {
    throw configError(
      `The cassette ${shownAs} has format ${file.retread}, and this Retread reads up to format ${FORMAT_VERSION}. Upgrade vitest-retread.`,
    );
  }
  try {
    return expand(file as unknown as StoredCassette, text, refuse);
  } catch (error) {
    if (error instanceof RetreadError) throw error;
    throw refuse(`is corrupt: ${findShapeFault(file) ?? messageOf(error)}.`);
  }
}

function parseFile(text: string, refuse: (fault: string) => RetreadError): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const lineAt = (position: number): number => text.slice(0, position).split("\n").length;
    const conflict = text.search(/^<{7} /m);
    if (conflict !== -1) throw refuse(`is corrupt: line ${lineAt(conflict)} starts an unresolved merge conflict.`);
    if (text.startsWith("version https://git-lfs"))
      throw refuse("is a Git LFS pointer. Fetch its content with `git lfs pull`.");
    if (/^.{0,4}\0/s.test(text)) throw refuse("is not UTF-8 text. Save it as UTF-8.");
    const position = Number(
      /position (\d+)/.exec(messageOf(error))?.[1] ?? (/end of JSON/.test(messageOf(error)) ? text.length : NaN),
    );
    throw refuse(
      `is corrupt: it is not valid JSON${Number.isNaN(position) ? "" : ` at line ${lineAt(position)}`} (${messageOf(error)}).`,
    );
  }
}

function expand(file: StoredCassette, text: string, refuse: (fault: string) => RetreadError): Cassette {
  const { scripted, volatile = { ids: [], places: {} } } = file;
  const clock = { ...file.clock, start: Date.parse(file.clock.start), end: Date.parse(file.clock.end) };
  const texts = [file.case.id, file.case.file, clock.timeZone, ...volatile.ids];
  if (!(clock.start <= clock.end) || !isObject(volatile.places) || texts.some((value) => typeof value !== "string")) {
    throw new Error("its header is not valid");
  }

  const exchanges: Exchange[] = [];
  for (const { call, request: stored, reply, digest } of file.exchanges) {
    const index = exchanges.length;
    const { kind, agent, judge, unfinished, after, startMs, durationMs } = call;
    const { method, url, query, encoding } = stored;
    if (call.number !== index) throw new Error(`exchange ${index} is missing or out of order`);
    const protocol = call.protocol && protocolNamed(call.protocol);
    if (
      typeof method !== "string" ||
      typeof url !== "string" ||
      !["model", "provider", "http", "tool"].includes(kind)
    ) {
      throw new Error(`exchange ${index} is not valid`);
    }
    if (call.protocol && !protocol) throw new Error(`exchange ${index} has the unknown protocol "${call.protocol}"`);
    const body =
      stored.extends === undefined
        ? stored.body
        : extend(stored as RequestDelta, exchanges, historyKeyOf({ protocol }));
    const timing = startMs === undefined || durationMs === undefined ? undefined : { startMs, durationMs };
    const request = { method, url, query, encoding, body };
    const exchange: Exchange = {
      index,
      kind,
      protocol,
      request,
      agent,
      judge,
      timing,
      reply,
      digest,
      after,
      unfinished,
    };
    if (replyDigest(exchange, index, reply, scripted !== undefined) !== digest) {
      throw refuse(
        `was edited: the reply of exchange ${index}, or the name of its model, does not match its digest. A replay serves only what the model really said.`,
      );
    }
    exchanges.push(exchange);
  }
  return { case: file.case, scripted, clock, volatile, exchanges, text };
}

function extend(delta: RequestDelta, earlier: Exchange[], historyKey: string): SeenRequest["body"] {
  try {
    return applyDelta(delta, earlier[delta.extends], historyKey);
  } catch (error) {
    throw new Error(`exchange ${earlier.length} cannot be rebuilt, because ${messageOf(error)}`, { cause: error });
  }
}
