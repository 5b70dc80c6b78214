import { applyEdits, type Finder, withoutOverlaps } from "../shared/edits.ts";
import { isObject, type Json, mapStrings } from "../shared/json.ts";
import { replyDigest } from "./format/reply-digest.ts";
import { storedHeader } from "./match/compare-headers.ts";
import { nameIn, type Search } from "./volatile/known-values.ts";
import type { Call, Exchange } from "./types.ts";
import { FREE_PORT } from "./volatile/ports.ts";
import type { Volatile } from "./volatile/volatile.ts";

/**
 * A run's calls as a cassette holds them: without secrets, and with placeholders for what the runner made. Also gives the
 * loopback addresses in them.
 */
export function toExchanges(
  calls: readonly Call[],
  { known, secrets }: Volatile,
  scripted: boolean,
): { exchanges: Exchange[]; addresses: Set<string> } {
  secrets.addEnvironment();
  for (const call of calls) call.channel.noteSecrets?.(call, secrets);
  const addresses = new Set<string>();
  const finder =
    (search: Search): Finder =>
    (text) => {
      for (const address of text.match(FREE_PORT) ?? []) addresses.add(address);
      return withoutOverlaps([...known.find(text, search), ...secrets.find(text)]);
    };
  const inRequest = finder({ inRequest: true });
  const told = new Set<string>();
  const hide = (text: string): string => {
    const edits = inRequest(text);
    for (const edit of edits) told.add(nameIn(edit.text));
    return applyEdits(text, edits);
  };
  const hideBody = bodyHider(hide);
  const after = racedAfter(calls);
  const newIndex = new Map(calls.map(({ exchange }, index) => [exchange?.index, index]));

  const exchanges = calls.map((call, index) => {
    const { channel, kind, protocol, agent, judge, unfinished, timing, frameTimes, exchange } = call;
    const { headers, body, ...rest } = call.request;
    const storedHeaders =
      headers && Object.entries(headers).map(([name, value]) => [name, storedHeader(value, hide(value))]);
    const request = {
      ...mapStrings(rest, hide),
      headers: storedHeaders && Object.fromEntries(storedHeaders),
      body: hideBody(body),
    };
    // A server knows this machine's folders only if it was told of them. Until then, such a path is its own.
    const isRemote = channel.host !== undefined && call.source !== "script";
    const reply = channel.store(
      call,
      finder({ constants: isRemote ? ["home", "tmp"].filter((name) => !told.has(name)) : [] }),
    );
    const traffic = { channel, kind, protocol, request, agent, judge, timing };
    const gates = frameTimes
      ? gatesOf(frameTimes, index, calls)
      : exchange?.gates?.flatMap(([frame, old]): [number, number][] =>
          newIndex.has(old) ? [[frame, newIndex.get(old)!]] : [],
        );
    return {
      ...traffic,
      index,
      reply,
      digest: replyDigest(traffic, index, reply, scripted),
      readings: call.readings,
      overlaps: overlapsOf(call, index, calls),
      after: after.get(call),
      gates: gates?.length ? gates : undefined,
      unfinished,
      spare: call.spare,
    };
  });
  return { exchanges, addresses };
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

function overlapsOf({ answeredAt = Infinity }: Call, own: number, calls: readonly Call[]): number | undefined {
  let last = own;
  while (last + 1 < calls.length && calls[last + 1]!.startedAt < answeredAt) last++;
  return last - own || undefined;
}

/** For each call, the number of the call that ended just before it, if the two were under way together. */
function racedAfter(calls: readonly Call[]): Map<Call, number> {
  const ended = calls
    .map((call, index) => ({ call, index }))
    .filter(({ call }) => call.endedAt !== undefined && !call.isIncomplete)
    .filter(({ call }) => !call.frameTimes && !call.rules.isOptional(call))
    .sort((a, b) => a.call.endedAt! - b.call.endedAt!);
  const after = new Map<Call, number>();
  ended.forEach(({ call }, place) => {
    const previous = ended[place - 1];
    if (previous && previous.call.endedAt! > call.startedAt) after.set(call, previous.index);
  });
  return after;
}

/** A long-lived stream, such as MCP's, answers later requests: each frame waits for the last one sent before it. */
function gatesOf(frameTimes: number[], own: number, calls: readonly Call[]): [number, number][] {
  const gates: [number, number][] = [];
  let latest = own;
  frameTimes.forEach((time, frame) => {
    const before = latest;
    while (latest + 1 < calls.length && calls[latest + 1]!.startedAt < time) latest++;
    if (latest > before) gates.push([frame, latest]);
  });
  return gates;
}
