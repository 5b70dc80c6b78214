import { randomBytes } from "node:crypto";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { messageOf } from "../../shared/errors.ts";
import { requireLazily } from "../../shared/lazy.ts";
import { withNetwork } from "../context.ts";
import { listenNow } from "../node-internals.ts";
import type { Network } from "../types.ts";
import { carriesToken, hideKey, mayUseProxy, PROXY_CHALLENGE, swapToken } from "./credentials.ts";
import { readRequest, writeError, writeResponse } from "./messages.ts";
import { endTunnel, openTunnel, TUNNEL_OPEN } from "./tunnel.ts";

/** A model provider that programs reach at `/NAME/…` on the gateway. */
export interface Upstream {
  origin: string;
  /** Sent to this origin in place of the gateway's token. */
  key?: string;
}

export type GatewayNetwork = Pick<Network, "send" | "mayConnect">;

/** A loopback server that takes other programs' model calls and proxied traffic to a case's network. */
export class Gateway {
  /** What a program gives as its API key, and as its proxy password. */
  readonly token = `retread${randomBytes(16).toString("hex")}`;
  readonly port: number;
  /** `127.0.0.1:PORT`. */
  readonly address: string;
  /** How many model calls were turned away for want of the token. */
  unauthorized = 0;
  readonly #network: GatewayNetwork;
  readonly #upstreams: Map<string, Upstream>;
  readonly #server: Server;
  readonly #sockets = new Set<Duplex>();

  constructor(network: GatewayNetwork, upstreams = new Map<string, Upstream>()) {
    this.#network = network;
    this.#upstreams = upstreams;
    const { createServer } = requireLazily<typeof import("node:http")>("node:http");
    // An idle connection stays open: closing it would race with a client's next request after a slow tool.
    this.#server = createServer({ keepAliveTimeout: 0 }, (request, response) => void this.#answer(request, response))
      .on("connect", (request, socket, head) => this.#connect(request, socket, head))
      .on("connection", (socket) => {
        this.#sockets.add(socket.unref().once("close", () => this.#sockets.delete(socket)));
      });
    // `spawn` needs the port, and cannot wait for it.
    this.port = withNetwork(null, () => listenNow(this.#server.unref()));
    this.address = `127.0.0.1:${this.port}`;
  }

  /** Serves a connection that arrived another way. */
  accept(socket: Duplex): void {
    this.#server.emit("connection", socket);
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.once("close", () => response.writableFinished || gone.abort());
    try {
      const target = incoming.url!;
      const asked = new URL(target.startsWith("/") ? `http://${this.address}${target}` : target);
      const destination = this.#destination(asked, incoming, response);
      if (!destination) return;
      const request = await readRequest(incoming, destination.url, gone.signal);
      request.hadKey = asked.host === this.address;
      swapToken(request, this.token, destination.key);
      await writeResponse(await hideKey(await this.#network.send(request), destination.key), response);
    } catch (error) {
      if (response.headersSent) response.destroy();
      else writeError(response, 502, messageOf((error as Error | undefined)?.cause ?? error));
    }
  }

  /** Where a request is to go. Without one, the request has been turned away. */
  #destination(asked: URL, incoming: IncomingMessage, response: ServerResponse): { url: URL; key?: string } | void {
    if (incoming.headers.upgrade?.toLowerCase() === "websocket") {
      return writeError(response, 426, "WebSockets cannot be recorded. Use HTTP.");
    }
    if (asked.host !== this.address) {
      if (mayUseProxy(incoming, this.token)) return { url: asked };
      response.setHeader("proxy-authenticate", PROXY_CHALLENGE);
      return writeError(response, 407, "The request lacks the password that is in the proxy variables.");
    }
    if (!carriesToken(incoming, asked, this.token)) {
      this.unauthorized++;
      return writeError(response, 401, "The request lacks this case's token. Send the key from the environment.");
    }
    const name = asked.pathname.split("/")[1]!;
    const upstream = this.#upstreams.get(name);
    if (!upstream) return writeError(response, 404, "No provider has this path. Keep the whole base URL.");
    return { url: new URL(upstream.origin + asked.pathname.slice(name.length + 1) + asked.search), key: upstream.key };
  }

  #connect(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on("error", () => socket.destroy());
    if (!mayUseProxy(request, this.token)) return endTunnel(socket, 407, `proxy-authenticate: ${PROXY_CHALLENGE}\r\n`);
    if (request.url !== this.address) return openTunnel(this.#network, request.url!, socket, head);
    // Some clients tunnel everything, even their calls to the gateway itself.
    socket.write(TUNNEL_OPEN);
    socket.unshift(head);
    this.accept(socket);
  }
}
