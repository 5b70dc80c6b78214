import type { IncomingMessage, ServerResponse } from "node:http";
import type { Http2ServerRequest, Http2ServerResponse } from "node:http2";
import { pipeline } from "node:stream/promises";
import { collectBody } from "../channels/http/body-limit.ts";
import { headerList, toReplyHeaders } from "../channels/http/reply-headers.ts";
import type { Route } from "../types.ts";
import { SENDER_HEADER } from "./hello.ts";
import type { Connection } from "./types.ts";

export type Incoming = IncomingMessage | Http2ServerRequest;
export type Outgoing = ServerResponse | Http2ServerResponse;

/** Headers that describe one connection. */
const HOP_HEADER =
  /^(?::.*|connection|expect|http2-settings|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;

export function readHeaders({ headers }: Incoming): Headers {
  const all = headerList({ host: headers[":authority"], ...headers });
  return new Headers(all.filter(([name]) => !HOP_HEADER.test(name) && name !== SENDER_HEADER));
}

export async function readBody(incoming: Incoming): Promise<Buffer | undefined> {
  const body = await collectBody(incoming.iterator({ destroyOnReturn: false }));
  // A client that is still sending would not read its refusal.
  incoming.resume();
  return body.length > 0 ? body : undefined;
}

/** The route of a request that takes the connection's target for a proxy. A tunnel's headers are all meant for that proxy. */
export function proxyOf(incoming: Incoming, { target, route, isSecure }: Connection, isTunnel: boolean): Route {
  const headers = headerList(incoming.headers).filter(([name]) => isTunnel || name === "proxy-authorization");
  const tls = isSecure ? route.tls : undefined;
  const proxy = { ...target!, tls, headers: Object.fromEntries(headers), alwaysTunnels: isTunnel };
  return { ...route, tls: undefined, proxy };
}

/** Passes a reply on as it arrives. */
export async function writeResponse(reply: Response, response: Outgoing): Promise<void> {
  response.sendDate = false;
  const headers = Object.entries(toReplyHeaders(reply.headers)).filter(([name]) => !HOP_HEADER.test(name));
  const written = (response as ServerResponse).writeHead(reply.status, Object.fromEntries(headers));
  if (!reply.body) return void written.end();
  written.flushHeaders();
  try {
    await pipeline(reply.body, written, { end: false });
  } catch (error) {
    // What came before a cut has to reach the client before its connection is destroyed.
    if (!written.destroyed) await new Promise((resolve) => written.write("", resolve));
    throw error;
  }
  written.end();
}

/** An error in the shape that the providers' SDKs show. */
export function errorResponse(status: number, message: string, headers?: Record<string, string>): Response {
  return Response.json(
    { error: { type: "retread_gateway", message: `Retread's gateway: ${message}` } },
    { status, headers },
  );
}
