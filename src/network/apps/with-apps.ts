import type { ReadRequest } from "../channels/http/read-request.ts";
import { LIVE } from "../channels/http/send-for-real.ts";
import { socketKind } from "../channels/websocket/index.ts";
import { targetOf } from "../hosts.ts";
import type { Network, WireRequest } from "../types.ts";
import { findProgramAt, hookPrograms, takeTurn } from "./from-hooks.ts";
import { fromNetwork } from "./in-thread.ts";
import { appAt, type AppKind, appPorts } from "./ports.ts";

/** Ollama's paths, which are also the usual ones for an app's own route. */
const CHAT_ROUTE = /\/api\/(?:chat|generate)$/;

/** Has `network` lead its requests for the agent's own servers to those. Gives `network`. */
export function withApps(network: Network): Network {
  const plain = { ...network };
  const appFor = (url: URL): AppKind | undefined => {
    if (appPorts.size + hookPrograms.size === 0) return undefined;
    const target = targetOf(url);
    findProgramAt(target);
    const kind = appAt(target);
    return network.recordsOwnServers && kind !== "harness" ? undefined : kind;
  };
  const ready = async (request: WireRequest, kind: AppKind): Promise<WireRequest> => {
    if (kind === "hook") await takeTurn(network);
    return kind === "thread" ? fromNetwork(request, network) : request;
  };

  // V8 takes a function that is assigned to a member for long-lived, and would keep the whole trial with it.
  return Object.assign(network, {
    send(request) {
      const kind = appFor(request.url);
      if (kind === "harness") return LIVE.send(request);
      return plain.send(kind ? { ...request, forApp: () => ready(request, kind) } : request);
    },
    async openSocket(request, client) {
      const kind = appFor(request.url);
      if (!kind || (kind !== "harness" && socketKind(request.url) !== "other"))
        return plain.openSocket(request, client);
      return LIVE.openSocket(await ready(request, kind), client);
    },
    mayConnect: (host, port) => appAt({ host, port }) === "harness" || plain.mayConnect(host, port),
  } satisfies Partial<Network>);
}

/** Whether a request is for the agent itself. A server of the test's that speaks a provider's protocol stands in for that provider. */
export function isForApp({ forApp, url }: WireRequest, { kind, protocol }: ReadRequest): boolean {
  return forApp !== undefined && (CHAT_ROUTE.test(url.pathname) || (!protocol && kind !== "provider"));
}
