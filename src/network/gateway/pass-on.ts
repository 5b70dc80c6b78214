// Traffic that the gateway cannot read, and only passes on.
import type { IncomingHttpHeaders, ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import { hiddenModelCall, targetOf } from "../hosts.ts";
import type { Address, GatewayNetwork, WireRequest } from "../types.ts";
import type { Connection } from "./types.ts";

const GRPC_PERMISSION_DENIED = 7;

export async function passOnIfAllowed(socket: Socket, connection: Connection, path = ""): Promise<void> {
  if (!(await isAllowed(connection.network(), connection.target!, path))) return void socket.destroy();
  const { proxyFor } = await import("../live/proxy.ts");
  const proxy = proxyFor(connection.target!, connection.route);
  return passOn(socket, { ...connection, route: { ...connection.route, proxy } });
}

/** Joins a client's connection to its real server. */
export async function passOn(client: Socket, { target, route, isSecure }: Connection): Promise<void> {
  const { dial } = await import("../live/dial.ts");
  const server = await dial(target!, { ...route, tls: isSecure ? (route.tls ?? {}) : undefined }, route.proxy);
  server.on("error", () => client.destroy());
  if (client.destroyed) server.destroy();
  client.once("close", () => server.end());
  client.pipe(server).pipe(client);
}

/** gRPC streams both ways, and ends in trailers. */
export async function passOnGrpc(
  client: ServerHttp2Stream,
  request: WireRequest,
  network: GatewayNetwork,
): Promise<void> {
  if (!(await isAllowed(network, targetOf(request.url), request.url.pathname))) {
    const refusal = { "content-type": "application/grpc", "grpc-status": GRPC_PERMISSION_DENIED };
    return client.respond({ ...refusal, "grpc-message": "Retread refused this call." }, { endStream: true });
  }
  const { openHttp2Stream } = await import("../live/http.ts");
  request.headers.set("te", "trailers");
  const server = await openHttp2Stream(request);
  let trailers: IncomingHttpHeaders = {};
  client.removeAllListeners("wantTrailers").once("wantTrailers", () => client.sendTrailers(trailers));
  client.once("close", () => server.close()).pipe(server);
  server.once("error", (error) => client.destroy(error)).once("trailers", (sent) => (trailers = sent));
  server.once("response", (headers) => {
    if (client.destroyed) return;
    client.respond(headers, "grpc-status" in headers ? { endStream: true } : { waitForTrailers: true });
    server.pipe(client);
  });
}

function isAllowed(network: GatewayNetwork, target: Address, path: string): boolean | Promise<boolean> {
  const refusal = hiddenModelCall(target, path);
  if (refusal) network.refuse(target, refusal);
  return !refusal && network.mayConnect(target.host, target.port);
}
