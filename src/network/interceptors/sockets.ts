// Every TCP connection of a Node process or thread starts here. An HTTP client's is led to the gateway, in plain text
// even if it asked for TLS. Any other is opened for real or refused. A socket file is no network, and is left alone.
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";
import { requireLazily } from "../../shared/lazy.ts";
import { authorityOf, hiddenModelCall } from "../hosts.ts";
import { isTakenByMsw } from "../msw-internals.ts";
import { connectArguments, holdWrites } from "../node-internals.ts";
import type { Address, ConnectOptions } from "../types.ts";
import { type ClientListeners, isHttpClient, watchHttpClients } from "./http-clients.ts";

/** What becomes of the connections of the code that is running. */
export interface Catcher {
  /** The gateway's port on 127.0.0.1. */
  port(): number;
  /** The line that tells the gateway where a caught connection was meant to lead. */
  introduce(socket: Socket, target: Address, options: ConnectOptions): string;
  /** The line that tells it that the client takes what follows to be inside TLS. */
  introduceTls(options: ConnectOptions): string;
  mayConnect(target: Address): boolean | Promise<boolean>;
  /** Fails the case. */
  refuse(target: Address, message: string): unknown;
  /** Hears of each write to a connection that was allowed. */
  onRawWrite?(target: Address): void;
}

/** An HTTP/2 session shows its socket only through a proxy, so what is known of a socket is kept on it. */
const CAUGHT = Symbol("caught");
const RAW = Symbol("raw");
type Marked = Socket & {
  [CAUGHT]?: { catcher: Catcher; target: Address };
  [RAW]?: (path: string) => Promise<Error> | undefined;
};

// oxlint-disable-next-line typescript/unbound-method
const realConnect = Socket.prototype.connect as (this: Socket, ...args: unknown[]) => Socket;

/** Opens a connection to the gateway itself. */
export function connectToGateway(port: number, socket = new Socket(), callback?: () => void): Socket {
  return realConnect.call(socket, { host: "127.0.0.1", port, noDelay: true }, callback);
}

/** `catcherFor` gives nothing for a connection that is to be left alone. Call this once. */
export function catchConnections(
  catcherFor: (target: Address) => Catcher | undefined,
  listeners: Partial<ClientListeners> = {},
): void {
  /** Where msw opens the real connection for an HTTP client, with nothing to show whose it is. */
  const behindMsw = new Set<string>();
  const plan = (options: ConnectOptions): { catcher: Catcher; target: Address; isHttp: boolean } | undefined => {
    const target = { host: options.host || "localhost", port: Number(options.port) };
    const isHttp = isHttpClient(options, target.port) || behindMsw.has(authorityOf(target));
    const catcher = options.path || Number.isNaN(target.port) ? undefined : catcherFor(target);
    return catcher && { catcher, target, isHttp };
  };

  Socket.prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
    const { options, callback } = connectArguments(args);
    const planned = plan(options);
    if (!planned) return realConnect.apply(this, args);
    const { catcher, target, isHttp } = planned;
    if (isHttp && isTakenByMsw(this)) behindMsw.add(authorityOf(target));
    if (isHttp && !("encrypted" in this)) return lead(this, catcher, target, options, callback);
    return openRaw(this, catcher, target, () => realConnect.apply(this, args));
  };

  const tls = requireLazily<typeof import("node:tls")>("node:tls");
  tls.connect = new Proxy(tls.connect, {
    apply(connect, self, args) {
      const { options, callback } = connectArguments(args);
      let socket = options.socket as Marked | undefined;
      const planned = socket ? undefined : plan(options);
      if (planned?.isHttp) {
        const { allowHalfOpen, signal, timeout = 0 } = options;
        socket = lead(
          new Socket({ allowHalfOpen, signal }).setTimeout(timeout),
          planned.catcher,
          planned.target,
          options,
        );
      }
      if (socket?.[CAUGHT]) return poseAsSecure(socket, options, callback);
      const secured = Reflect.apply(connect, self, args) as Socket;
      return socket?.[RAW] ? guardWrites(secured, socket[RAW]) : secured;
    },
  });

  watchHttpClients({
    ...listeners,
    onSession(session, socket: Marked) {
      const check = socket[RAW];
      if (!check) return listeners.onSession?.(session, socket);
      const request = session.request.bind(session);
      session.request = (headers, options) => {
        // Node 24 also takes headers as one flat list of names and values.
        const flat: unknown[] = Array.isArray(headers) ? headers : Object.entries(headers ?? {}).flat();
        const refused = check(String(flat[flat.indexOf(":path") + 1]));
        if (refused) throw new Error("Retread refused a model call that cannot be recorded.");
        return request(headers, options);
      };
    },
  });
  syncBuiltinESMExports();
}

function lead(
  socket: Marked,
  catcher: Catcher,
  target: Address,
  options: ConnectOptions,
  callback?: () => void,
): Socket {
  socket[CAUGHT] = { catcher, target };
  connectToGateway(catcher.port(), socket, callback).write(catcher.introduce(socket, target, options));
  return socket;
}

/** The client's TLS options, with its CA and its own check of the certificate, apply to the real connection. */
function poseAsSecure(socket: Marked, options: ConnectOptions, callback?: () => void): Socket {
  socket.write(socket[CAUGHT]!.catcher.introduceTls(options));
  const offered = Array.isArray(options.ALPNProtocols) ? options.ALPNProtocols.map(String) : [];
  Object.assign(socket, {
    encrypted: true,
    authorized: true,
    servername: options.servername ?? false,
    alpnProtocol: offered.includes("http/1.1") ? "http/1.1" : (offered[0] ?? false),
    getPeerCertificate: () => ({}),
    getPeerX509Certificate: () => undefined,
    getSession: () => undefined,
    getProtocol: () => "TLSv1.3",
    getCipher: () => ({ name: "TLS_AES_256_GCM_SHA384", standardName: "TLS_AES_256_GCM_SHA384", version: "TLSv1.3" }),
    isSessionReused: () => false,
  });
  if (callback) socket.once("secureConnect", callback);
  const announce = (): void => process.nextTick(() => socket.emit("secureConnect"));
  if (socket.connecting) socket.once("connect", announce);
  else announce();
  return socket;
}

function openRaw(socket: Socket, catcher: Catcher, target: Address, connect: () => Socket): Socket {
  const refusal = (): Error =>
    Object.assign(
      new Error(`Retread refused a connection to ${target.host}:${target.port}, because it cannot be recorded.`),
      {
        code: "ECONNREFUSED",
      },
    );
  guardWrites(socket, (path) => {
    catcher.onRawWrite?.(target);
    const message = hiddenModelCall(target, path);
    return message ? Promise.resolve(catcher.refuse(target, message)).then(refusal) : undefined;
  });
  const allowed = catcher.mayConnect(target);
  if (allowed === true) return connect();
  void Promise.resolve(allowed).then(
    (mayConnect) => socket.destroyed || (mayConnect ? connect() : socket.destroy(refusal())),
  );
  return holdWrites(socket);
}

/** Stops a model call that is written to an allowed connection by hand, or by a client that Retread does not know. */
function guardWrites(socket: Marked, check: NonNullable<Marked[typeof RAW]>): Socket {
  if (socket[RAW]) return socket;
  socket[RAW] = check;
  const isStopped = (chunk: string | Buffer, done: (error: Error) => void): boolean => {
    const path = /^(?:POST|GET) (\S+) HTTP\/1/.exec(chunk.slice(0, 2048).toString())?.[1];
    return check(path ?? "")?.then(done) !== undefined;
  };
  const [write, writev] = [socket._write.bind(socket), socket._writev!.bind(socket)];
  socket._write = (chunk: string | Buffer, encoding, done) => isStopped(chunk, done) || write(chunk, encoding, done);
  socket._writev = (chunks, done) =>
    chunks.some(({ chunk }) => isStopped(chunk as Buffer, done)) || writev(chunks, done);
  return socket;
}
