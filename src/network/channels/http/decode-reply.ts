import { parseEvents } from "../../../protocols/index.ts";
import type { ModelReply, Protocol } from "../../../protocols/types.ts";
import { tryParseJson } from "../../../shared/json.ts";
import type { HttpReply } from "./types.ts";

/** Cuts a body into its events or lines, wherever the network happened to cut it. */
export function framesOf(text: string, contentType = ""): string[] {
  if (text === "") return [];
  if (contentType.includes("event-stream")) return text.split(/(?<=\n\n|\n\r\n|\r\r)(?![\r\n])/);
  return /ndjson|jsonl|json-seq/.test(contentType) ? text.split(/(?<=\n)/) : [text];
}

export function decodeReply(protocol: Protocol, { shortcut, frames }: HttpReply): ModelReply {
  if (shortcut)
    return "json" in shortcut ? protocol.readBody(shortcut.json) : protocol.readEvents(parseEvents(shortcut.events));
  const text = frames.join("");
  const json = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
  return json === undefined ? protocol.readEvents(parseEvents(text)) : protocol.readBody(json);
}
