import { withNetwork } from "../../context.ts";
import { nativeFetch, STATUS_CODES } from "../../platform.ts";
import type { Network, WireRequest } from "../../types.ts";
import { checkBodySize } from "./body-limit.ts";
import type { HttpReply, WholeReply } from "./types.ts";

/** These describe one connection, and `fetch` sets its own. */
const CONNECTION_HEADER =
  /^(?:host|connection|keep-alive|content-length|transfer-encoding|accept-encoding|expect|upgrade)$/;

/** The network of traffic that is already known to go live. */
export const LIVE: Network = {
  paid: true,
  send: (request) => sendForReal(request),
  sendWhileBlocked: (_request, courier) => courier.fetch((reply) => courier.deliver(asSent(reply))),
  openSocket: async (request, client) => (await import("../../live/websocket.ts")).openLiveSocket(request, client),
  mayConnect: () => true,
  refuse: () => undefined,
  noteUnseen: () => undefined,
  rename: () => undefined,
  onClose: () => undefined,
};

/** Really sends a request. The reply's body comes decompressed, and it has only the headers that `isKept`. */
export async function sendForReal(
  request: WireRequest,
  signal: AbortSignal | undefined = request.signal ?? undefined,
  isKept: (name: string) => boolean = () => true,
): Promise<Response> {
  checkBodySize(request);
  const { body, status, headers } = await (request.perform?.(signal) ??
    (request.route ? (await import("../../live/http.ts")).sendLive(request, signal) : fetchLive(request, signal)));
  return new Response(body, {
    status,
    // The server's own phrase is not recorded, and a client may put it in an error that the model then reads.
    statusText: STATUS_CODES[status],
    headers: [...headers].filter(
      ([name]) => !/^(?:connection|keep-alive|transfer-encoding)$/.test(name) && isKept(name),
    ),
  });
}

/**
 * Goes through the caller's dispatcher, whose connection is caught like any other. So its CA and proxy are learned, and
 * its pool never holds a real connection, on which a later request would leave unseen.
 */
function fetchLive(
  { method, url, headers: given, body, dispatcher }: WireRequest,
  signal?: AbortSignal,
): Promise<Response> {
  const headers = [...given].filter(([name]) => !CONNECTION_HEADER.test(name));
  return withNetwork(LIVE, () => nativeFetch(url, { method, headers, body, signal, dispatcher, redirect: "manual" }));
}

/** A reply that is only passed on. */
export function asSent({ chunks, ...head }: WholeReply): HttpReply {
  return { ...head, frames: [], bytes: Buffer.concat(chunks) };
}
