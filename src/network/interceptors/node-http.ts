import type { RequestOptions } from "node:http";
import { syncBuiltinESMExports } from "node:module";
import { requireLazily } from "../../shared/lazy.ts";
import { currentNetwork } from "../context.ts";
import { startOwnInterceptor, withPlainOptions, withUsersMswFirst } from "../msw-internals.ts";
import { toWireRequest } from "./fetch.ts";

type Send = (...args: unknown[]) => unknown;

// Importing `node:http` reads all its exports, which on Node 24 loads the whole of `fetch`.
const SLOTS = ["node:http", "node:https"].flatMap((id) =>
  ["request", "get"].map((name) => ({ module: requireLazily<Record<string, Send>>(id), name })),
);

/** Routes `node:http` and `node:https` clients through msw's interceptor, which is loaded only when one is used. */
export function installNodeHttp(): void {
  const read = (): Send[] => SLOTS.map(({ module, name }) => module[name]!);
  const write = (functions: Send[]): void => {
    SLOTS.forEach(({ module, name }, index) => (module[name] = functions[index]!));
  };
  const originals = read();
  let intercepted: Send[] | undefined;

  const loadMsw = (): Send[] => {
    const installed = read();
    write(originals.map(behindUsersMsw));
    listen();
    const patched = read();
    write(installed);
    return patched;
  };
  write(
    originals.map((original, index) => (...args) => {
      if (!currentNetwork() || isSocketOrUpgrade(args)) return original(...args);
      return (intercepted ??= loadMsw())[index]!(...withPlainOptions(args));
    }),
  );
  syncBuiltinESMExports();
}

/** A user's own msw server answers first, as it does for `fetch`, and what it passes through comes here. */
function behindUsersMsw(send: Send): Send {
  return (url, options, callback) => send(url, withUsersMswFirst(options as RequestOptions), callback);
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
  startOwnInterceptor().on("request", async ({ request, controller }) => {
    const network = currentNetwork();
    const response = await network?.send(await toWireRequest(request.clone(), request)).catch(() => undefined);
    controller.respondWith(response ?? Response.error());
  });
}
