import { setDefaultNetwork } from "./context.ts";
import { interceptedFetch } from "./doors/fetch.ts";
import { installNodeHttp } from "./doors/node-http.ts";
import { installSocketGuard } from "./doors/socket-guard.ts";
import { installChildProxy } from "./gateway/child-proxy.ts";
import { guardOutside, type OutsideSettings, strayRefusals } from "./outside.ts";
import { supplyPlaceholderKeys } from "./placeholder-keys.ts";

let installed = false;

/** Puts this process's traffic under Retread's control, for good. Call it before any harness is imported. */
export function installDoors(settings: OutsideSettings): void {
  const { network } = guardOutside(settings, strayRefusals);
  setDefaultNetwork(network);
  if (installed) return;
  installed = true;
  globalThis.fetch = interceptedFetch;
  installNodeHttp();
  installSocketGuard();
  installChildProxy();
  supplyPlaceholderKeys(network.paid);
}
