import { isObject, type Json } from "../shared/json.ts";
import { anthropicMessages } from "./anthropic-messages/index.ts";
import { gemini } from "./gemini/index.ts";
import { openaiChat } from "./openai-chat/index.ts";
import { openaiResponses } from "./openai-responses/index.ts";
import type { ModelRequest, Protocol, RequestHead, Turn } from "./types.ts";

export { parseEvents } from "./events.ts";
export { looksLikeModelCall } from "./unknown-protocols.ts";

/** The first protocol that matches a request reads it. To add one, give it a folder beside these and list it here. */
const PROTOCOLS = [openaiChat, openaiResponses, anthropicMessages, gemini];

/** The protocol of a model call. Any other request has none. */
export function findProtocol(method: string, pathname: string): Protocol | undefined {
  return PROTOCOLS.find((protocol) => protocol.matches(method, pathname));
}

/** Whether a POST's body belongs to the protocol. Chat and survey services have a `/v1/messages` or `/responses` too. */
export function fitsProtocol(protocol: Protocol, body: Json | undefined): boolean {
  return isObject(body) && (body[protocol.historyKey] ?? body.model ?? body.prompt) !== undefined;
}

export function protocolNamed(name: string): Protocol | undefined {
  return PROTOCOLS.find((protocol) => protocol.name === name);
}

/** The request as a stand-in sees it. Its history is read only if the stand-in asks for it. */
export function toModelRequest(protocol: Protocol, { items, ...head }: RequestHead): ModelRequest {
  let turns: Turn[] | undefined;
  return {
    ...head,
    get turns() {
      return (turns ??= items.flatMap((item) => protocol.readItem(item)));
    },
  };
}
