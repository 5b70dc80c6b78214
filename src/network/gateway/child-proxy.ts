import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { clockVariables } from "../../clock/child-clock.ts";
import { isObject } from "../../shared/json.ts";
import { caseNetwork } from "../context.ts";
import { addToChildEnvironments } from "../node-internals.ts";
import type { Network } from "../types.ts";
import { proxyVariables } from "./credentials.ts";
import { Gateway } from "./gateway.ts";
import { whileBlocked } from "./while-blocked.ts";

const gateways = new WeakMap<Network, Gateway>();

/** Gives every program that a case's code starts that case's clock, and proxy variables that lead to its network. Call it once. */
export function installChildProxy(): void {
  addToChildEnvironments((env) => {
    const network = caseNetwork();
    return network ? variablesFor(network, gatewayOf(network), env) : undefined;
  });

  for (const name of ["spawnSync", "execSync", "execFileSync"] as const) {
    const original = childProcess[name] as (...args: unknown[]) => never;
    childProcess[name] = (...args: unknown[]) => {
      const network = caseNetwork();
      if (!network) return original(...args);
      return whileBlocked(network, (proxy) =>
        original(...withVariables(args, (env) => variablesFor(network, proxy, env))),
      );
    };
  }
  syncBuiltinESMExports();
}

/** The variables that give a program the clock of the case that starts it. */
export function childClock(network: Network, env: NodeJS.ProcessEnv): Record<string, string> {
  if (!network.clock) return {};
  return clockVariables(network.clock, env);
}

function gatewayOf(network: Network): Gateway {
  const known = gateways.get(network);
  if (known) return known;
  const gateway = new Gateway(network);
  gateways.set(network, gateway);
  network.onClose(() => gateway.close());
  return gateway;
}

function variablesFor(
  network: Network,
  proxy: { address: string; token: string },
  env: NodeJS.ProcessEnv,
): Record<string, string> {
  network.rename("proxy", proxy.address);
  network.rename("proxy-token", proxy.token);
  return { ...proxyVariables(proxy), ...childClock(network, env) };
}

/** The arguments of `(command, args?, options?)`, with `variables` added to the environment. */
function withVariables(
  [command, ...rest]: unknown[],
  variables: (env: NodeJS.ProcessEnv) => Record<string, string>,
): unknown[] {
  const options = rest.find(isObject) as { env?: NodeJS.ProcessEnv } | undefined;
  const others = rest.filter((argument) => argument !== options && argument !== undefined && argument !== null);
  const env = options?.env ?? process.env;
  return [command, ...others, { ...options, env: { ...env, ...variables(env) } }];
}
