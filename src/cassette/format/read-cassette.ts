import { statSync } from "node:fs";
import { en } from "zod/locales";
import * as z from "zod/mini";
import { protocolNamed } from "../../protocols/index.ts";
import { storedSecrets } from "../../secrets/stored-secrets.ts";
import { conflictLine } from "../../shared/conflicts.ts";
import { configError, messageOf, RetreadError } from "../../shared/errors.ts";
import { jsonFault, readText } from "../../shared/files.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import type { Channel } from "../channel.ts";
import { CASSETTE_BYTES } from "../limits.ts";
import type { CallRequest, Cassette, Exchange } from "../types.ts";
import { OPENING } from "../volatile/known-values.ts";
import { volatileFacts } from "../volatile/volatile-facts.ts";
import { fromFormat1, withCurrentKind } from "./format-1.ts";
import { replyDigest } from "./reply-digest.ts";
import { applyDelta, historyKeyOf, type RequestDelta } from "./request-delta.ts";
import { storedCassette, type StoredCassette, storedExchange, type StoredExchange } from "./schema.ts";
import { loadClock, loadReadings } from "./stored-clock.ts";
import { FORMAT_VERSION } from "./write-cassette.ts";

/** What reading a cassette takes beside its content. */
export interface CassetteSource {
  /** What errors call the file. */
  shownAs: string;
  /** What errors tell the user to do. */
  fix: string;
  channels: readonly Channel[];
}

const DELTA_MEMBERS = new Set<string>(["extends", "set", "unset", "history", "texts"] satisfies (keyof RequestDelta)[]);
const NO_FACTS = volatileFacts.parse({});

/** The cassette at `path`, or nothing when there is no file. */
export function readCassette(path: string, source: CassetteSource): Cassette | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw refusal(source, "is not a file. Remove it.");
  if (stats.size > CASSETTE_BYTES) throw refusal(source, `is over the limit of ${CASSETTE_BYTES / 2 ** 20} MiB.`);
  return parseCassette(readText(path), source);
}

export function parseCassette(text: string, source: CassetteSource): Cassette {
  const file = parseFile(text, source);
  if (!isObject(file) || typeof file.retread !== "number")
    throw refusal(source, 'is corrupt: it has no "retread" format version.');
  if (file.retread > FORMAT_VERSION) {
    throw configError(
      `The cassette ${source.shownAs} has format ${file.retread}, and this Retread reads up to format ${FORMAT_VERSION}. Upgrade vitest-retread.`,
    );
  }
  try {
    return expand(file, text, source);
  } catch (error) {
    const fault = faultOf(file, source.channels);
    throw error instanceof RetreadError && !fault
      ? error
      : refusal(source, `is corrupt: ${fault ?? messageOf(error)}.`);
  }
}

function refusal({ shownAs, fix }: CassetteSource, fault: string): RetreadError {
  return configError(`The cassette ${shownAs} ${fault}\n${fix}`);
}

function parseFile(text: string, source: CassetteSource): unknown {
  try {
    return JSON.parse(text);
  } catch {
    const conflict = conflictLine(text);
    if (conflict) throw refusal(source, `is corrupt: line ${conflict} starts an unresolved merge conflict.`);
    if (text.startsWith("version https://git-lfs"))
      throw refusal(source, "is a Git LFS pointer. Fetch its content with `git lfs pull`.");
    if (/^.{0,4}\0/s.test(text)) throw refusal(source, "is not UTF-8 text. Save it as UTF-8.");
    throw refusal(source, `is corrupt: it ${jsonFault(text)}.`);
  }
}

function expand(file: JsonObject, text: string, source: CassetteSource): Cassette {
  const format = file.retread as number;
  const stored = (format === 1 ? fromFormat1(file) : file) as unknown as StoredCassette;
  const { scripted, steps } = stored;
  if (![stored.case.id, stored.case.file, scripted ?? "", steps ?? ""].every((each) => typeof each === "string"))
    throw new Error("a name is not text");
  const secrets = stored.secrets === undefined ? undefined : checked(storedSecrets, stored.secrets, []);
  const facts = stored.volatile === undefined ? NO_FACTS : checked(volatileFacts, stored.volatile, []);
  const volatile = format === 1 ? { ...facts, ports: undefined, folders: undefined, moments: undefined } : facts;
  const clock = loadClock(stored.clock);
  const exchanges: Exchange[] = [];
  for (const each of stored.exchanges) {
    const index = exchanges.length;
    const exchange = exchangeOf(each, exchanges, source.channels, clock.origin);
    // The digest is of the reply as it was written, in whichever format.
    const written = (file.exchanges as JsonObject[])[index]!.reply;
    if (replyDigest(exchange, index, written, scripted !== undefined) !== exchange.digest) {
      throw refusal(
        source,
        `was edited: the reply of exchange ${index}, or the name of its model, does not match its digest. A replay serves only what the model really said.`,
      );
    }
    exchanges.push(format === 1 ? withCurrentKind(exchange) : exchange);
  }
  const hasPlaceholders = text.includes(OPENING);
  return { format, case: stored.case, scripted, secrets, clock, volatile, steps, exchanges, text, hasPlaceholders };
}

function exchangeOf(
  stored: StoredExchange,
  earlier: Exchange[],
  channels: readonly Channel[],
  origin: number,
): Exchange {
  const index = earlier.length;
  const { call, reply, digest } = stored;
  const {
    kind = "other",
    agent,
    judge,
    unfinished,
    overlaps,
    after,
    gates,
    startMs,
    durationMs,
    sentAt,
    historyKey,
  } = call;
  if (call.number !== index) throw new Error(`exchange ${index} is missing or out of order`);
  const channel = channels.find(({ name }) => name === call.channel);
  if (!channel) throw new Error(`exchange ${index} has the unknown channel "${call.channel}"`);
  const protocol = call.protocol === undefined ? undefined : protocolNamed(call.protocol as string);
  if (call.protocol && !protocol && !historyKey)
    throw new Error(`exchange ${index} has the unknown protocol "${call.protocol}"`);

  const { extends: base } = stored.request;
  const fields: JsonObject = {};
  for (const name in stored.request) if (!DELTA_MEMBERS.has(name)) fields[name] = stored.request[name];
  const { clock } = call;
  const readings = clock && { start: loadReadings(clock[0], origin), end: loadReadings(clock[1], origin) };
  const headers = (fields.headers as CallRequest["headers"]) ?? earlier[base ?? -1]?.request.headers;
  const request = Object.assign(fields, {
    headers,
    body: bodyOf(stored, earlier, historyKeyOf({ protocol, historyKey })),
  });
  // This fails for a request that lacks what names it. Any other damage keeps it from matching.
  if (base === undefined) channel.label(request);
  const timing = startMs === undefined || durationMs === undefined ? undefined : { startMs, durationMs, sentAt };
  return {
    index,
    channel,
    kind,
    protocol,
    historyKey,
    request,
    agent,
    judge,
    timing,
    reply,
    digest,
    readings,
    overlaps,
    after,
    gates,
    unfinished,
    spare: call.spare,
    stale: call.stale,
  };
}

function bodyOf({ request }: StoredExchange, earlier: Exchange[], historyKey: string): JsonObject["body"] {
  if (request.extends === undefined) return request.body;
  try {
    return applyDelta(request as RequestDelta, earlier, historyKey);
  } catch (error) {
    throw new Error(`exchange ${earlier.length} cannot be rebuilt, because ${messageOf(error)}`, { cause: error });
  }
}

/**
 * What is wrong with the shape of a cassette. Checking all of it against the schemas takes a tenth of a replay, so that
 * waits until reading has failed. A damaged reply always makes it fail, by its digest.
 */
function faultOf(file: JsonObject, channels: readonly Channel[]): string | undefined {
  try {
    const stored = checked(storedCassette, file.retread === 1 ? fromFormat1(file) : file, []);
    for (const [index, each] of stored.exchanges.entries()) {
      const exchange = checked(storedExchange, each, ["exchanges", index]);
      const { schema } = channels.find(({ name }) => name === exchange.call.channel) ?? {};
      for (const part of ["request", "reply"] as const)
        if (schema) checked(schema[part], exchange[part], ["exchanges", index, part]);
    }
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

const inEnglish = { error: en().localeError };

function checked<Schema extends z.ZodMiniType>(schema: Schema, value: unknown, path: PropertyKey[]): z.output<Schema> {
  const { data, error } = schema.safeParse(value, inEnglish);
  const issue = error?.issues[0];
  if (issue) throw new Error(`${z.core.toDotPath([...path, ...issue.path])}: ${issue.message}`);
  return data as z.output<Schema>;
}
