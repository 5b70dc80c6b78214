import { isDeepStrictEqual } from "node:util";
import type { Protocol } from "../../../protocols/types.ts";
import { tryParseJson } from "../../../shared/json.ts";
import { decodeReply } from "./decode-reply.ts";
import { nestsTooDeep } from "../../../cassette/limits.ts";
import type { HttpReply, StoredReply } from "./types.ts";
import { condense, packFrames, unpackFrames } from "./frame-runs.ts";

/** The most readable form of a reply that gives its bytes back exactly. */
export function storeReply(reply: HttpReply, protocol: Protocol | undefined): StoredReply {
  const { status, headers, end, cause, cuts } = reply;
  return {
    status,
    headers,
    ...(end && { end }),
    ...(cause && { cause }),
    ...(cuts !== undefined && { cuts }),
    ...storeBody(reply, protocol),
  };
}

function storeBody(reply: HttpReply, protocol: Protocol | undefined): Partial<StoredReply> {
  const { frames, bytes } = reply;
  if (bytes) return { base64: Buffer.from(bytes).toString("base64") };
  if (frames.length > 1) {
    const stream = packFrames(frames, protocol);
    const decode = (shortcut?: HttpReply["shortcut"]): unknown =>
      protocol && decodeReply(protocol, { ...reply, shortcut });
    if (!isDeepStrictEqual(decode({ events: condense(stream) }), decode())) {
      for (const run of stream) if (typeof run !== "string") delete run.delta;
    }
    return { stream };
  }
  const [text] = frames;
  if (text === undefined) return {};
  const indent = /^[[{]\n( +)/.exec(text)?.[1]!.length;
  const body = {
    ...(indent && { indent }),
    ...(text.endsWith("\n") && { newline: true as const }),
    json: tryParseJson(text),
  };
  return body.json !== undefined && !nestsTooDeep(body.json) && jsonText(body) === text ? body : { text };
}

function jsonText({ json, indent, newline }: Partial<StoredReply>): string {
  return JSON.stringify(json, null, indent) + (newline ? "\n" : "");
}

export function loadReply(stored: StoredReply): HttpReply {
  const { status, headers, end, cause, cuts, json, stream, base64, text } = stored;
  const whole = json === undefined ? text : jsonText(stored);
  const frames = stream ? unpackFrames(stream) : whole === undefined ? [] : [whole];
  const shortcut = stream ? { events: condense(stream) } : json === undefined ? undefined : { json };
  return {
    status,
    headers,
    end,
    cause,
    cuts,
    frames,
    shortcut,
    bytes: base64 === undefined ? undefined : Buffer.from(base64, "base64"),
  };
}
