import type { RequestOptions } from "node:http";
import { syncBuiltinESMExports } from "node:module";
import { requireLazily } from "../../shared/lazy.ts";
import { currentNetwork } from "../context.ts";
import { toWireRequest } from "./fetch.ts";

type Send = (...args: unknown[]) => unknown;

// Importing `node:http` reads all its exports, which on Node 24 loads the whole of `fetch`.
const SLOTS = ["node:http", "node:https"].flatMap((id) =>
  ["request", "get"].map((name) => ({ module: requireLazily<Record<string, Send>>(id), name })),
);

/** Routes `node:http` and `node:https` clients through msw, which is loaded only when one of them is used. */
export function installNodeHttp(): void {
  const read = (): Send[] => SLOTS.map(({ module, name }) => module[name]!);
  const write = (functions: Send[]): void => {
    SLOTS.forEach(({ module, name }, index) => (module[name] = functions[index]!));
    syncBuiltinESMExports();
  };
  const originals = read();
  let intercepted: Send[] | undefined;

  const loadMsw = (): Send[] => {
    const installed = read();
    write(originals);
    listen();
    const patched = read();
    write(installed);
    return patched;
  };
  write(
    originals.map((original, index) => (...args) => {
      if (!currentNetwork() || isSocketOrUpgrade(args)) return original(...args);
      return (intercepted ??= loadMsw())[index]!(...args);
    }),
  );
}

/** Neither is an exchange that a cassette can hold. The socket guard decides whether an upgrade may connect. */
function isSocketOrUpgrade(args: unknown[]): boolean {
  return args.some((options) => {
    const { socketPath, headers, method } = (options ?? {}) as RequestOptions;
    return (
      Boolean(socketPath) ||
      method === "CONNECT" ||
      Object.keys(headers ?? {}).some((name) => name.toLowerCase() === "upgrade")
    );
  });
}

function listen(): void {
  const { http: handle } = requireLazily<typeof import("msw")>("msw");
  const { setupServer } = requireLazily<typeof import("msw/node")>("msw/node");
  const untouched = ["fetch", "WebSocket"].map(
    (name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)] as const,
  );
  setupServer(
    handle.all("*", async ({ request }) => {
      const network = currentNetwork();
      return network
        ? network.send(await toWireRequest(request.clone(), request)).catch(() => Response.error())
        : Response.error();
    }),
  ).listen();
  for (const [name, descriptor] of untouched) if (descriptor) Object.defineProperty(globalThis, name, descriptor);
}
