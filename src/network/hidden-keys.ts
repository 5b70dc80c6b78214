// In a paid run, the process holds real keys. A case that is only replayed there reads a stand-in for each.
import { PLACEHOLDER_KEY } from "../secrets/words.ts";
import { currentNetwork } from "./context.ts";
import { PROVIDER_KEYS, withEnvironment } from "./provider-keys.ts";

const TAGGED = new RegExp(`${PLACEHOLDER_KEY}-(\\w+)`, "g");

let cases = 0;
let undo: (() => void) | undefined;

/** It names its variable, since a client that a replayed case builds may later serve a live one. */
export function hiddenKey(name: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const value = PROVIDER_KEYS.has(name) ? env[name] : undefined;
  return value && value !== PLACEHOLDER_KEY ? `${PLACEHOLDER_KEY}-${name}` : undefined;
}

/** Hides the keys from code whose network says so, until the function that this gives is called. */
export function hideKeys(): () => void {
  if (cases++ === 0) {
    const seen = (env: NodeJS.ProcessEnv, name: string): string | undefined =>
      (currentNetwork()?.hidesKeys && hiddenKey(name, env)) || env[name];
    undo = withEnvironment({ get: seen });
  }
  return () => {
    if (--cases === 0) undo!();
  };
}

/** Puts the real key in the headers of such a client's live call. */
export function revealKeys(headers: Headers): void {
  for (const [name, value] of Array.from(headers)) {
    if (!value.includes(PLACEHOLDER_KEY)) continue;
    const real = (tagged: string, variable: string): string =>
      (PROVIDER_KEYS.has(variable) && process.env[variable]) || tagged;
    headers.set(name, value.replace(TAGGED, real));
  }
}
