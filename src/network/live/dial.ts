import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import net, { isIP, type Socket } from "node:net";
import tls from "node:tls";
import { withNetwork } from "../context.ts";
import { authorityOf } from "../hosts.ts";
import { nativeRequest } from "../platform.ts";
import type { Address, ConnectOptions, HttpProxy, Route } from "../types.ts";

/** Opens a real connection as the client would have: with its own options, and through `proxy` if there is one. */
export async function dial(target: Address, route: Route, proxy: HttpProxy | undefined): Promise<Socket> {
  const socket = proxy ? await tunnel(target, route, proxy) : await connect(target, route);
  return route.tls ? secure(socket, target, route.tls) : socket;
}

/** Opens a connection to a proxy itself. */
export function dialProxy(route: Route, proxy: HttpProxy): Promise<Socket> {
  return dial(proxy, { socket: route.socket, tls: proxy.tls }, undefined);
}

async function connect({ host, port }: Address, route: Route): Promise<Socket> {
  const { lookup, family, hints, localAddress, autoSelectFamily } = route.socket ?? {};
  const options = { host, port, lookup, family, hints, localAddress, autoSelectFamily, noDelay: true };
  const socket = withNetwork(null, () => net.connect(options));
  await once(socket, "connect");
  return socket;
}

async function secure(socket: Socket, { host }: Address, own: ConnectOptions): Promise<Socket> {
  const servername = own.servername ?? (isIP(host) ? undefined : host);
  // The client's timeout and signal belong to its own end of the connection.
  const options = { ...own, host, servername, socket, session: undefined, timeout: undefined, signal: undefined };
  const secured = withNetwork(null, () => tls.connect(options));
  await once(secured, "secureConnect");
  return secured;
}

async function tunnel(target: Address, route: Route, proxy: HttpProxy): Promise<Socket> {
  const socket = await dialProxy(route, proxy);
  const path = authorityOf(target);
  const headers = { ...proxy.headers, host: path };
  const request = nativeRequest({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
  const [{ statusCode }, , head] = (await once(request, "connect")) as [IncomingMessage, Socket, Buffer];
  if (statusCode === 200) return (socket.unshift(head), socket);
  socket.destroy();
  throw new Error(`The proxy ${authorityOf(proxy)} answered ${statusCode} when asked for ${path}.`);
}
