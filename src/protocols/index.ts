import { openaiChat } from "./openai-chat/index.ts";
import type { ModelRequest, Protocol, ProtocolName, RequestHead, Turn } from "./types.ts";

export { parseEvents } from "./events.ts";
export { looksLikeModelCall } from "./unknown-protocols.ts";

const PROTOCOLS = [openaiChat];

/** The protocol of a model call. Any other request has none. */
export function findProtocol(method: string, pathname: string): Protocol | undefined {
  return PROTOCOLS.find((protocol) => protocol.matches(method, pathname));
}

export function protocolNamed(name: ProtocolName): Protocol {
  return PROTOCOLS.find((protocol) => protocol.name === name)!;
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
