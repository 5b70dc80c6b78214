import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { withNetwork } from "../context.ts";
import type { Network } from "../types.ts";

const REASONS = { 400: "Bad Request", 403: "Forbidden", 407: "Proxy Authentication Required", 502: "Bad Gateway" };
export const TUNNEL_OPEN = "HTTP/1.1 200 Connection Established\r\n\r\n";

/** Answers a CONNECT to `target`, which is `host:port`. */
export function openTunnel(network: Pick<Network, "mayConnect">, target: string, client: Duplex, head: Buffer): void {
  const [, host, digits] = /^([\w.-]+|\[[\da-f:.]+\]):(\d+)$/.exec(target.toLowerCase()) ?? [];
  const port = Number(digits);
  if (!host || port > 65_535) return endTunnel(client, 400);
  if (!network.mayConnect(host, port)) return endTunnel(client, 403);

  let open = false;
  const server = withNetwork(null, () => connect({ host: host.replace(/^\[|\]$/g, ""), port, allowHalfOpen: true }));
  server.on("error", () => (open ? client.destroy() : endTunnel(client, 502)));
  client.once("close", () => server.destroy());
  server.once("connect", () => {
    open = true;
    client.write(TUNNEL_OPEN);
    server.write(head);
    client.pipe(server).pipe(client);
  });
}

export function endTunnel(client: Duplex, status: keyof typeof REASONS, headers = ""): void {
  client.end(`HTTP/1.1 ${status} ${REASONS[status]}\r\n${headers}content-length: 0\r\nconnection: close\r\n\r\n`);
}
