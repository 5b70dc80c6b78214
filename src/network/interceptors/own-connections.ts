// Serves this thread's caught connections, and files each request on them under the case that sent it.
import { randomUUID } from "node:crypto";
import { subscribe } from "node:diagnostics_channel";
import type { ClientHttp2Session } from "node:http2";
import { createServer, type Socket } from "node:net";
import { currentNetwork, withNetwork } from "../context.ts";
import { helloLine, SENDER_HEADER } from "../gateway/hello.ts";
import type { Connection, Greeter } from "../gateway/types.ts";
import { listenNow } from "../node-internals.ts";
import type { ConnectOptions, Network } from "../types.ts";
import { watchPoolQueues } from "../undici-internals.ts";
import { type Catcher, catchConnections } from "./sockets.ts";

/** Whose requests a caught connection carries. Clients keep a connection from one case to the next, or share it. */
interface Senders {
  /** Of the HTTP/1.1 requests that the gateway has yet to read, in order. */
  waiting: Network[];
  latest: Network;
  /** Of the HTTP/2 streams, by the header that names them. */
  named: Map<string, Network>;
}

const SENDERS = Symbol("senders");
type Marked = Socket & { [SENDERS]?: Senders };

/** What the gateway is about to ask for, by the id in a connection's hello. */
const introduced = new Map<string, Partial<Connection> | ConnectOptions>();
let port: number | undefined;

export function catchOwnConnections(): void {
  catchConnections(() => catcherOf(currentNetwork()), {
    onRequest(request) {
      const network = currentNetwork();
      request.once("socket", (socket: Marked) => network && socket[SENDERS]?.waiting.push(network));
    },
    onSession: nameStreams,
  });
  watchUndici();
}

function catcherOf(network: Network | null): Catcher | undefined {
  if (!network) return undefined;
  const introduce = (facts: Partial<Connection> | ConnectOptions): string => {
    const id = randomUUID();
    introduced.set(id, facts);
    return id;
  };
  return {
    port: () => (port ??= withNetwork(null, listen)),
    introduce(socket: Marked, target, options) {
      const senders: Senders = (socket[SENDERS] = { waiting: [], latest: network, named: new Map() });
      noteWriter(socket, senders);
      const id = introduce({
        target,
        route: { socket: options },
        network: () => senders.latest,
        nextSender(name) {
          const named = senders.named.get(name ?? "");
          senders.named.delete(name ?? "");
          return (senders.latest = named ?? senders.waiting.shift() ?? senders.latest);
        },
        fail: (error) => socket.destroy(error),
      });
      return helloLine({ id });
    },
    introduceTls: (options) => helloLine({ tls: { id: introduce(options) } }),
    mayConnect: ({ host, port: asked }) => network.mayConnect(host, asked),
    // The connection may have been opened by a hook, or by an earlier case.
    onRawWrite: (target) => currentNetwork()?.noteUnseen(`a connection to ${target.host}:${target.port}`),
    refuse: (target, message) => network.refuse(target, message),
  };
}

/** A WebSocket's message belongs to the case that writes it. */
function noteWriter(socket: Socket, senders: Senders): void {
  const write = socket._write.bind(socket);
  const writev = socket._writev!.bind(socket);
  const note = (): void => {
    const network = currentNetwork();
    if (network?.recorder) senders.latest = network;
  };
  socket._write = (...args) => (note(), write(...args));
  socket._writev = (...args) => (note(), writev(...args));
}

function listen(): number {
  const take = (id: unknown): never => {
    const facts = introduced.get(String(id));
    introduced.delete(String(id));
    return facts as never;
  };
  const greeter: Greeter = { connection: async ({ id }) => take(id), tls: ({ id }) => take(id) };
  const server = createServer({ noDelay: true }, (socket) => {
    socket.unref().on("error", () => undefined);
    void import("../gateway/serve.ts").then(({ serveCaught }) => serveCaught(socket, greeter));
  });
  return listenNow(server.unref());
}

function nameStreams(session: ClientHttp2Session, { [SENDERS]: senders }: Marked): void {
  if (!senders) return;
  const request = session.request.bind(session);
  session.request = (headers, options) => {
    const name = randomUUID();
    senders.named.set(name, currentNetwork() ?? senders.latest);
    // Newer versions of Node also take a flat list of names and values.
    const named = Array.isArray(headers) ? [...headers, SENDER_HEADER, name] : { ...headers, [SENDER_HEADER]: name };
    return request(named as typeof headers, options);
  };
}

function watchUndici(): void {
  const senders = new WeakMap<object, Network | null>();
  const copies = new WeakSet<object>();
  let dequeued: Network | null | undefined;
  const onEnter = (item: object): void => void senders.set(item, currentNetwork());
  const onLeave = (item: object): void => {
    dequeued = senders.get(item);
    queueMicrotask(() => (dequeued = undefined));
  };
  subscribe("undici:request:create", (message) => {
    const { request } = message as { request: object };
    senders.set(request, dequeued ?? currentNetwork());
    dequeued = undefined;
    if (!copies.has(request.constructor)) watchPoolQueues(onEnter, onLeave);
    copies.add(request.constructor);
  });
  subscribe("undici:client:sendHeaders", (message) => {
    const { request, socket } = message as { request: object; socket: Marked };
    const network = senders.get(request);
    if (network) socket[SENDERS]?.waiting.push(network);
  });
}
