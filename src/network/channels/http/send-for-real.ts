import { requireLazily } from "../../../shared/lazy.ts";
import { withNetwork } from "../../context.ts";
import type { WireRequest } from "../../types.ts";

const { STATUS_CODES } = requireLazily<typeof import("node:http")>("node:http");

/** The platform's own, taken before the interceptors are installed. */
export const nativeFetch = globalThis.fetch;

/** These describe one connection, and `fetch` sets its own. */
const CONNECTION_HEADERS = [
  "host",
  "connection",
  "keep-alive",
  "content-length",
  "transfer-encoding",
  "accept-encoding",
  "expect",
  "upgrade",
];

/** Really sends a request. The reply's body comes decompressed, and its headers are made to agree with that. */
export async function sendForReal(
  request: WireRequest,
  signal: AbortSignal | null | undefined = request.signal,
): Promise<Response> {
  const { method, url, body, dispatcher } = request;
  const headers = new Headers(request.headers);
  for (const name of CONNECTION_HEADERS) headers.delete(name);
  const response = await withNetwork(null, () =>
    nativeFetch(url, { method, headers, body, signal, dispatcher, redirect: "manual" }),
  );

  const replyHeaders = new Headers(response.headers);
  if (replyHeaders.has("content-encoding")) replyHeaders.delete("content-length");
  for (const name of ["content-encoding", "transfer-encoding", "connection", "keep-alive"]) replyHeaders.delete(name);
  // The server's own phrase is not recorded, and a client may put it in an error that the model then reads.
  return new Response(response.body, {
    status: response.status,
    statusText: STATUS_CODES[response.status],
    headers: replyHeaders,
  });
}
