import { Secrets } from "../secrets/secrets.ts";
import { setDefaultNetwork } from "./context.ts";
import { interceptedFetch } from "./interceptors/fetch.ts";
import { installNodeHttp } from "./interceptors/node-http.ts";
import { installSocketGuard } from "./interceptors/socket-guard.ts";
import { installChildProxy } from "./gateway/child-proxy.ts";
import { guardOutside, type OutsideSettings } from "./outside.ts";
import { supplyPlaceholderKeys } from "./placeholder-keys.ts";

let installed = false;

/**
 * Puts this process's traffic under Retread's control, for good. Call it before any harness is imported. Gives the list
 * in which the refusals of code outside every test, such as imports and hooks, collect.
 */
export function installInterceptors(settings: OutsideSettings, secrets: Secrets = new Secrets()): string[] {
  const { network, refusals } = guardOutside(settings, secrets);
  setDefaultNetwork(network);
  if (installed) return refusals;
  installed = true;
  globalThis.fetch = interceptedFetch;
  installNodeHttp();
  installSocketGuard();
  installChildProxy();
  supplyPlaceholderKeys(network.paid);
  return refusals;
}
