import { isObject, type Json, mapStrings, tryParseJson } from "../shared/json.ts";
import { noteBodyCredentials } from "./credentials.ts";
import { applyEdits, type Finder, withoutOverlaps } from "./edits.ts";
import { replyDigest, storeReply } from "./format/stored-reply.ts";
import { isOptional } from "./match/optional.ts";
import { addEnvironmentSecrets, findSecrets } from "./redact.ts";
import { rewriteReply } from "./rewrite-reply.ts";
import type { MatchRules } from "./rules.ts";
import type { Call, Exchange, Reply } from "./types.ts";
import type { KnownValues } from "./volatile/known-values.ts";

/** Headers that describe the body, a redirect, paging, a retry or a protocol's session. No other is stored. */
const KEPT_HEADERS = [
  "content-type",
  "content-disposition",
  "content-range",
  "etag",
  "last-modified",
  "location",
  "link",
  "x-total-count",
  "retry-after",
  "retry-after-ms",
  "x-should-retry",
  "mcp-session-id",
  "x-goog-upload-status",
  "x-goog-upload-url",
];

/** A run's calls as a cassette holds them: without secrets, and with placeholders for what the runner made. */
export function seal(calls: Call[], known: KnownValues, rules: MatchRules, scripted: boolean): Exchange[] {
  addEnvironmentSecrets();
  for (const { kind, reply } of calls) {
    if (kind === "http" && reply?.frames.length === 1) noteBodyCredentials(tryParseJson(reply.frames[0]!));
  }
  const find: Finder = (text) => withoutOverlaps([...known.find(text), ...findSecrets(text)]);
  const hide = (text: string): string => applyEdits(text, find(text));
  const hideBody = bodyHider(hide);
  const kept = new Set([...KEPT_HEADERS, ...(rules.keepHeaders ?? []).map((name) => name.toLowerCase())]);
  const after = racedAfter(calls, rules);

  return calls.map((call, index) => {
    const { kind, protocol, agent, judge, unfinished, timing } = call;
    const request = { ...mapStrings({ ...call.request, body: undefined }, hide), body: hideBody(call.request.body) };
    const received: Reply = call.reply ?? { status: 0, headers: {}, frames: [], end: "open" };
    const headers = Object.fromEntries(Object.entries(received.headers).filter(([name]) => kept.has(name)));
    const gates = call.frameTimes && gatesOf(call.frameTimes, index, calls);
    const reply = storeReply(
      rewriteReply({ ...received, headers, gates: gates ?? received.gates }, protocol, find),
      protocol,
    );
    const traffic = { kind, protocol, request, agent, judge, timing };
    return {
      ...traffic,
      index,
      reply,
      digest: replyDigest(traffic, index, reply, scripted),
      after: after.get(call),
      unfinished,
    };
  });
}

/** Requests share their earlier history items, and each is worked on once. */
function bodyHider(hide: (text: string) => string): (body: Json | undefined) => Json | undefined {
  const done = new Map<Json | undefined, Json>();
  const once = (value: Json): Json => {
    if (!done.has(value)) done.set(value, mapStrings(value, hide));
    return done.get(value)!;
  };
  return (body) => {
    if (!isObject(body)) return mapStrings(body, hide);
    return Object.fromEntries(
      Object.entries(body).map(([key, value]) => [hide(key), Array.isArray(value) ? value.map(once) : once(value!)]),
    );
  };
}

/** For each call, the number of the call that ended just before it, if the two were under way together. */
function racedAfter(calls: Call[], rules: MatchRules): Map<Call, number> {
  const ended = calls
    .map((call, index) => ({ call, index }))
    .filter(
      ({ call }) => call.endedAt !== undefined && !call.reply?.end && !call.frameTimes && !isOptional(call, rules),
    )
    .sort((a, b) => a.call.endedAt! - b.call.endedAt!);
  const after = new Map<Call, number>();
  ended.forEach(({ call }, place) => {
    const previous = ended[place - 1];
    if (previous && previous.call.endedAt! > call.startedAt) after.set(call, previous.index);
  });
  return after;
}

/** A long-lived stream, such as MCP's, answers later requests: each frame waits for the last one sent before it. */
function gatesOf(frameTimes: number[], own: number, calls: Call[]): [number, number][] {
  const gates: [number, number][] = [];
  let latest = own;
  frameTimes.forEach((time, frame) => {
    const before = latest;
    while (latest + 1 < calls.length && calls[latest + 1]!.startedAt < time) latest++;
    if (latest > before) gates.push([frame, latest]);
  });
  return gates;
}
