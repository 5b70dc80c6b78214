import { Socket } from "node:net";
import { currentNetwork } from "../context.ts";

/**
 * Stops what the other interceptors cannot see, such as npm's `undici`, HTTP/2, a WebSocket or a database client: every TCP
 * connection starts here. A socket file is no network, and is left alone.
 */
export function installSocketGuard(): void {
  // oxlint-disable-next-line typescript/unbound-method
  const connect = Socket.prototype.connect as (...args: unknown[]) => Socket;
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
    const network = currentNetwork();
    const target = network && targetOf(args);
    if (!target || network.mayConnect(target.host, target.port)) return connect.apply(this, args);

    const error = new Error(
      `Retread refused a connection to ${target.host}:${target.port}, because it cannot be recorded.`,
    );
    // While it is connecting, a socket queues what is written to it.
    Object.assign(this, { connecting: true });
    process.nextTick(() => this.destroy(Object.assign(error, { code: "ECONNREFUSED" })));
    return this;
  };
}

function targetOf(args: unknown[]): { host: string; port: number } | undefined {
  // `net.connect` passes its arguments on as one array.
  const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  const given =
    typeof first === "object" ? first : { port: first, host: typeof second === "string" ? second : undefined };
  const { host, port, path } = (given ?? {}) as { host?: string; port?: unknown; path?: string };
  return path || Number.isNaN(Number(port)) ? undefined : { host: host || "localhost", port: Number(port) };
}
