import { Socket } from "node:net";
import { currentNetwork } from "../context.ts";
import { connectTarget, failToConnect } from "../node-internals.ts";

/**
 * Stops what the other interceptors cannot see, such as npm's `undici`, HTTP/2, a WebSocket or a database client: every TCP
 * connection starts here. A socket file is no network, and is left alone.
 */
export function installSocketGuard(): void {
  // oxlint-disable-next-line typescript/unbound-method
  const connect = Socket.prototype.connect as (...args: unknown[]) => Socket;
  Socket.prototype.connect = function (this: Socket, ...args: unknown[]): Socket {
    const network = currentNetwork();
    const target = network && connectTarget(args);
    if (!target || network.mayConnect(target.host, target.port)) return connect.apply(this, args);

    const error = new Error(
      `Retread refused a connection to ${target.host}:${target.port}, because it cannot be recorded.`,
    );
    return failToConnect(this, Object.assign(error, { code: "ECONNREFUSED" }));
  };
}
