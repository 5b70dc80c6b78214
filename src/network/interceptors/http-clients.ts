// Knows Node's HTTP clients: node:http with any agent, node:http2, undici (and so `fetch`), and the WebSockets on those.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";
import type { ClientHttp2Session } from "node:http2";
import type { Socket } from "node:net";
import { requireLazily } from "../../shared/lazy.ts";
import { aroundAddRequest, isFromRequest } from "../node-internals.ts";
import type { ConnectOptions } from "../types.ts";

export interface ClientListeners {
  /** A `node:http` request has been made. It gets its socket later. */
  onRequest?(request: ClientRequest): void;
  /** An HTTP/2 session has been made, on `socket`. */
  onSession(session: ClientHttp2Session, socket: Socket): void;
}

/** An agent for a proxy connects some ticks after it is asked. */
const awaitingSocket = new AsyncLocalStorage<ClientRequest>();
/** The port that undici is about to connect to, and whether `http2.connect` is running. */
let announced: number | undefined;
let isOpeningSession = false;

export function watchHttpClients(listeners: ClientListeners): void {
  aroundAddRequest((request, add) => {
    listeners.onRequest?.(request);
    awaitingSocket.run(request, add);
  });
  subscribe("undici:client:beforeConnect", (message) => {
    const { port, protocol } = (message as { connectParams: { port: string; protocol: string } }).connectParams;
    announced = Number(port || (protocol === "https:" ? 443 : 80));
  });
  const http2 = requireLazily<typeof import("node:http2")>("node:http2");
  http2.connect = new Proxy(http2.connect, {
    apply(connect, self, args) {
      isOpeningSession = true;
      try {
        const session = Reflect.apply(connect, self, args) as ClientHttp2Session;
        listeners.onSession(session, session.socket);
        return session;
      } finally {
        isOpeningSession = false;
      }
    },
  });
}

/**
 * Whether the connection that is being opened now is an HTTP client's. Its first bytes would show that too, but a
 * database's client has to learn before those whether the port is open, and may wait for the server to speak first.
 */
export function isHttpClient(options: ConnectOptions, port: number): boolean {
  const isUndici = announced === port;
  announced = undefined;
  const request = awaitingSocket.getStore();
  return isUndici || isOpeningSession || isFromRequest(options) || (!!request && !request.socket && !request.destroyed);
}
