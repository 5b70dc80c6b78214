import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { isObject } from "../../shared/json.ts";
import { caseNetwork } from "../context.ts";
import { addToChildEnvironments } from "../node-internals.ts";
import type { Network } from "../types.ts";
import { proxyVariables } from "./credentials.ts";
import { Gateway } from "./gateway.ts";
import { whileBlocked } from "./while-blocked.ts";

const gateways = new WeakMap<Network, Gateway>();

/** Gives every program that a case's code starts proxy variables that lead to that case's network. Call it once. */
export function installChildProxy(): void {
  addToChildEnvironments(() => {
    const network = caseNetwork();
    return network ? declare(network, gatewayOf(network)) : undefined;
  });

  for (const name of ["spawnSync", "execSync", "execFileSync"] as const) {
    const original = childProcess[name] as (...args: unknown[]) => never;
    childProcess[name] = (...args: unknown[]) => {
      const network = caseNetwork();
      if (!network) return original(...args);
      return whileBlocked(network, (proxy) => original(...withVariables(args, declare(network, proxy))));
    };
  }
  syncBuiltinESMExports();
}

function gatewayOf(network: Network): Gateway {
  const known = gateways.get(network);
  if (known) return known;
  const gateway = new Gateway(network);
  gateways.set(network, gateway);
  network.onClose(() => gateway.close());
  return gateway;
}

function declare(network: Network, proxy: { address: string; token: string }): Record<string, string> {
  network.rename("proxy", proxy.address);
  network.rename("proxy-token", proxy.token);
  return proxyVariables(proxy);
}

/** The arguments of `(command, args?, options?)`, with `variables` added to the environment. */
function withVariables([command, ...rest]: unknown[], variables: Record<string, string>): unknown[] {
  const options = rest.find(isObject) as { env?: NodeJS.ProcessEnv } | undefined;
  const others = rest.filter((argument) => argument !== options && argument !== undefined && argument !== null);
  return [command, ...others, { ...options, env: { ...(options?.env ?? process.env), ...variables } }];
}
