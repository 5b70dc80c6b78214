// The one server behind every caught or proxied connection. It looks at the first bytes, and takes off one layer at a time.
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import http2 from "node:http2";
import type { Socket } from "node:net";
import { withNetwork } from "../context.ts";
import { authorityOf, targetOf } from "../hosts.ts";
import { PROXY_CHALLENGE } from "./credentials.ts";
import { endTls } from "./end-tls.ts";
import { HELLO_MARK, readHello } from "./hello.ts";
import { proxyOf } from "./messages.ts";
import { passOn, passOnIfAllowed } from "./pass-on.ts";
import { answer, answerUpgrade } from "./requests.ts";
import type { Connection, Greeter } from "./types.ts";

const TLS_HANDSHAKE = 0x16;
/** A tunnel whose client says nothing for this long is waiting for a server that speaks first. */
const SILENCE_MS = 1500;
const LONGEST_HELLO = 2 ** 22;
const REQUEST_LINE = /^[A-Z-]{3,12} (?:\/|\*|https?:\/\/|[\w.:[\]-]+:\d+ HTTP)/;

/** Serves a connection that has to begin with a hello. */
export function serveCaught(socket: Socket, greeter: Greeter): void {
  const stranger = (): never => {
    throw new Error("The connection did not say whose it is.");
  };
  serve(socket, { greeter, route: {}, network: stranger });
}

export function serve(socket: Socket, connection: Connection): void {
  socket.on("error", () => undefined);
  withNetwork(null, () => sniff(socket, connection)).catch(() => socket.destroy());
}

async function sniff(socket: Socket, connection: Connection): Promise<void> {
  const { target, greeter, isTunnel } = connection;
  // Inside TLS, a client that has named its protocol may take its time.
  const mayBeRaw = isTunnel && !(socket as { alpnProtocol?: unknown }).alpnProtocol;
  const first = await peek(socket, mayBeRaw ? SILENCE_MS : undefined);
  if (socket.destroyed || socket.readableEnded) return;
  const start = first?.toString("latin1", 0, 300) ?? "";

  if (start.startsWith(`${String.fromCharCode(HELLO_MARK)}{"`)) {
    const hello = readHello(await readLine(socket));
    const more = hello.tls
      ? { isSecure: true, route: { ...connection.route, tls: greeter.tls(hello.tls, connection) } }
      : await greeter.connection(hello);
    return more ? sniff(socket, { ...connection, ...more }) : void socket.end();
  }
  if (target && connection.doorman?.isOwnServer(target)) return passOn(socket, connection);
  if (first?.[0] === TLS_HANDSHAKE && isTunnel)
    return sniff(await endTls(socket, connection), { ...connection, isSecure: true });
  if (start.startsWith("PRI * HTTP/2")) return serveHttp2(socket, connection);
  if (REQUEST_LINE.test(start)) return serveHttp1(socket, connection);
  if (!target) return void socket.destroy();
  if (isTunnel) return passOnIfAllowed(socket, connection);
  connection
    .network()
    .refuse(
      target,
      `An HTTP client's connection to ${authorityOf(target)} was refused, because it does not begin with HTTP. If that is a SOCKS proxy, use an HTTP proxy.`,
    );
  socket.destroy();
}

/** The bytes that have come, which stay in the socket. Nothing, if it has ended or stayed silent. */
async function peek(socket: Socket, limitMs?: number): Promise<Buffer | undefined> {
  let bytes = socket.read() as Buffer | null;
  const signal = limitMs === undefined ? undefined : AbortSignal.timeout(limitMs);
  while (!bytes && socket.readable && !signal?.aborted) {
    await more(socket, signal);
    bytes = socket.read() as Buffer | null;
  }
  if (bytes) socket.unshift(bytes);
  return bytes ?? undefined;
}

async function more(socket: Socket, limit?: AbortSignal): Promise<void> {
  const done = new AbortController();
  const signal = limit ? AbortSignal.any([limit, done.signal]) : done.signal;
  await Promise.any(["readable", "close"].map((event) => once(socket, event, { signal }))).catch(() => undefined);
  done.abort();
}

async function readLine(socket: Socket): Promise<string> {
  let bytes = Buffer.alloc(0);
  while (!bytes.includes("\n")) {
    if (!(await peek(socket)) || bytes.length > LONGEST_HELLO) throw new Error("The hello has no end.");
    bytes = Buffer.concat([bytes, socket.read() as Buffer]);
  }
  const end = bytes.indexOf("\n");
  socket.unshift(bytes.subarray(end + 1));
  return bytes.toString("utf8", 0, end);
}

function serveHttp1(socket: Socket, connection: Connection): void {
  // An idle connection stays open: closing it would race with a client's next request after a slow tool.
  http
    .createServer({ keepAliveTimeout: 0, requireHostHeader: false, maxHeaderSize: 2 ** 20 })
    .on("request", (request, response) => void answer(request, response, connection))
    .on("upgrade", (request, _socket, head) => void answerUpgrade(request, socket, head, connection))
    .on("connect", (request, _socket, head) => openTunnel(request, socket, head, connection))
    .emit("connection", socket);
  socket.resume();
}

function serveHttp2(socket: Socket, connection: Connection): void {
  const own = { ...connection, route: { ...connection.route, isHttp2: true } };
  http2.createServer((request, response) => void answer(request, response, own)).emit("connection", socket);
}

function openTunnel(request: IncomingMessage, socket: Socket, head: Buffer, connection: Connection): void {
  const refuse = (status: number, headers = ""): void =>
    void socket.end(
      `HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n${headers}content-length: 0\r\nconnection: close\r\n\r\n`,
    );
  const { doorman } = connection;
  connection.nextSender?.(undefined);
  const url = /:\d+$/.test(request.url!) ? URL.parse(`tcp://${request.url!.toLowerCase()}`) : null;
  if (!url) return refuse(400);
  const route = connection.target
    ? proxyOf(request, connection, true)
    : doorman?.routeOf(request.headers["proxy-authorization"]);
  if (!route) return refuse(407, `proxy-authenticate: ${PROXY_CHALLENGE}\r\n`);
  socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
  socket.unshift(head);
  // Some clients tunnel everything, even their calls to the gateway itself.
  const target = doorman?.isGateway(targetOf(url)) ? undefined : targetOf(url);
  serve(socket, { ...connection, target, route, isSecure: false, isTunnel: target !== undefined });
}
