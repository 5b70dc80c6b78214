import { isDeepStrictEqual } from "node:util";
import type { Protocol } from "../../protocols/types.ts";
import { digest } from "../../shared/digest.ts";
import { isObject, tryParseJson } from "../../shared/json.ts";
import { decodeReply } from "../decode-reply.ts";
import { nestsTooDeep } from "../limits.ts";
import type { Reply, StoredReply, Traffic } from "../types.ts";
import { condense, packFrames, unpackFrames } from "./frame-runs.ts";

/** The most readable form of a reply that gives its bytes back exactly. */
export function storeReply(reply: Reply, protocol: Protocol | undefined): StoredReply {
  const { status, headers, end, cause, gates } = reply;
  return {
    status,
    headers,
    ...(end && { end }),
    ...(cause && { cause }),
    ...(gates?.length && { gates }),
    ...storeBody(reply, protocol),
  };
}

function storeBody(reply: Reply, protocol: Protocol | undefined): Partial<StoredReply> {
  const { frames, bytes } = reply;
  if (bytes) return { base64: Buffer.from(bytes).toString("base64") };
  if (frames.length > 1) {
    const stream = packFrames(frames, protocol);
    const decode = (shortcut?: Reply["shortcut"]): unknown => protocol && decodeReply(protocol, { ...reply, shortcut });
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

export function loadReply(stored: StoredReply): Reply {
  const { status, headers, end, cause, gates, json, stream, base64, text } = stored;
  const whole = json === undefined ? text : jsonText(stored);
  const frames = stream ? unpackFrames(stream) : whole === undefined ? [] : [whole];
  const shortcut = stream ? { events: condense(stream) } : json === undefined ? undefined : { json };
  return {
    status,
    headers,
    end,
    cause,
    gates,
    frames,
    shortcut,
    bytes: base64 === undefined ? undefined : Buffer.from(base64, "base64"),
  };
}

/** Binds a reply to its place, to the model that gave it and to whether that was a script, so that none can be edited unnoticed. */
export function replyDigest(traffic: Traffic, index: number, reply: StoredReply, scripted: boolean): string {
  return digest(`${index} ${scripted ? "scripted " : ""}${modelOf(traffic)}\n${JSON.stringify(reply)}`);
}

/** The model that a request names, in its body or, for Gemini, Azure and Bedrock, in its path. */
export function modelOf({ kind, request: { url, body } }: Traffic): string {
  if (kind !== "model") return "";
  const inPath = /\/(?:models?|deployments)\/(.+?)(?::\w+$|\/)/.exec(url)?.[1];
  const inBody = isObject(body) && typeof body.model === "string" ? body.model : "";
  return `${inPath ?? ""} ${inBody}`.trim();
}
