import { once } from "node:events";
import http, { type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import http2, { type ClientHttp2Stream, type IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import { type Duplex, pipeline, Readable, type Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { headerList } from "../channels/http/reply-headers.ts";
import { withNetwork } from "../context.ts";
import { authorityOf, targetOf } from "../hosts.ts";
import { nativeRequest } from "../platform.ts";
import type { Route, WireRequest } from "../types.ts";
import { dial, dialProxy } from "./dial.ts";
import { proxyFor } from "./proxy.ts";

interface Arriving {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Shorter than the time for which servers keep an idle connection. */
const IDLE_MS = 4000;
const NO_BODY = new Set([204, 205, 304]);
// As browsers do, these accept a body that ends early.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const DECODERS = new Map<string, () => Transform>([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
]);

/** Each of a client's connections has real ones of its own. */
const agents = new WeakMap<Route, Map<string, http.Agent>>();

/** Sends a request that was read off a connection, by its route. Rejects as `fetch` does. */
export async function sendLive(request: WireRequest, signal: AbortSignal | undefined): Promise<Response> {
  const send = request.route!.isHttp2 ? sendHttp2 : sendHttp1;
  const arriving = await withNetwork(null, () => send(request, signal)).catch((cause: unknown) => {
    throw signal?.aborted ? signal.reason : new TypeError("fetch failed", { cause });
  });
  const { status, body } = arriving;
  const headers = new Headers(headerList(arriving.headers).filter(([name]) => !name.startsWith(":")));
  if (request.method === "HEAD" || NO_BODY.has(status)) return (body.resume(), new Response(null, { status, headers }));

  const decoder = DECODERS.get(headers.get("content-encoding")?.toLowerCase() ?? "")?.();
  if (decoder) for (const name of ["content-encoding", "content-length"]) headers.delete(name);
  const decoded = decoder ? pipeline(body, decoder, () => undefined) : body;
  return new Response(ReadableStream.from<Uint8Array>(decoded), { status, headers });
}

function headersOf({ headers, body }: WireRequest): OutgoingHttpHeaders {
  const all: OutgoingHttpHeaders = Object.fromEntries(headers);
  if (body) all["content-length"] = Buffer.byteLength(body);
  // A reply is stored decompressed, and Node 20 cannot decompress zstd.
  if (headers.get("accept-encoding")?.includes("zstd")) all["accept-encoding"] = "gzip, deflate, br";
  return all;
}

async function sendHttp1(request: WireRequest, signal: AbortSignal | undefined): Promise<Arriving> {
  const { method, url, body } = request;
  const route = routeTo(request, "http/1.1");
  const target = targetOf(url);
  const proxy = proxyFor(target, route);
  const forwarder = proxy && !route.tls && !proxy.alwaysTunnels ? proxy : undefined;
  const sent = nativeRequest({
    method,
    path: (forwarder ? url.origin : "") + url.pathname + url.search,
    headers: { host: url.host, ...headersOf(request), ...forwarder?.headers },
    agent: agentFor(request.route!, `${url.origin} ${proxy ? authorityOf(proxy) : ""}`, () =>
      forwarder ? dialProxy(route, forwarder) : dial(target, route, proxy),
    ),
    signal,
  });
  // An error that comes after the head shows in the body.
  const [reply] = (await once(sent.on("error", () => undefined).end(body), "response")) as [IncomingMessage];
  return { status: reply.statusCode!, headers: reply.headers, body: reply };
}

function agentFor(route: Route, way: string, open: () => Promise<Socket>): http.Agent {
  const known = agents.get(route) ?? agents.set(route, new Map()).get(route)!;
  if (!known.has(way)) {
    const createConnection = (_options: unknown, done: (error: unknown, socket?: Duplex) => void): void =>
      void open().then((socket) => done(null, socket), done);
    known.set(way, Object.assign(new http.Agent({ keepAlive: true, timeout: IDLE_MS }), { createConnection }));
  }
  return known.get(way)!;
}

async function sendHttp2(request: WireRequest, signal: AbortSignal | undefined): Promise<Arriving> {
  const stream = (await openHttp2Stream(request, signal)).end(request.body);
  const [headers] = (await once(stream, "response")) as [IncomingHttpHeaders];
  return { status: Number(headers[":status"]), headers, body: stream };
}

/** A stream on a session of its own. */
export async function openHttp2Stream(request: WireRequest, signal?: AbortSignal): Promise<ClientHttp2Stream> {
  const { method, url } = request;
  const socket = await dialFor(request, "h2");
  const session = http2.connect(url.origin, { createConnection: () => socket }).on("error", () => undefined);
  const { host = url.host, ...headers } = headersOf(request);
  const head = { ...headers, ":method": method, ":path": url.pathname + url.search, ":authority": host };
  const stream = session.request(head, { signal, endStream: false }).on("error", () => undefined);
  return stream.once("close", () => session.close());
}

/** Opens a connection for one request alone. */
export function dialFor(request: WireRequest, protocol: string): Promise<Socket> {
  const [target, route] = [targetOf(request.url), routeTo(request, protocol)];
  return dial(target, route, proxyFor(target, route));
}

/** The URL says whether TLS is used: a client may leave that to a proxy. */
function routeTo({ url, route }: WireRequest, protocol: string): Route {
  return { ...route, tls: url.protocol === "https:" ? { ...route?.tls, ALPNProtocols: [protocol] } : undefined };
}
