import { PLACEHOLDER_KEY } from "../secrets/words.ts";
import { currentNetwork } from "./context.ts";
import { setEnvironmentDefaults } from "./node-internals.ts";
import {
  becomeKeyless,
  KEY_VARIABLES,
  placeholderFor,
  PROVIDER_KEYS,
  supplyStandInKeys,
  withEnvironment,
} from "./provider-keys.ts";

/** The other ways of signing in that an SDK takes only when it finds no key. */
const IN_PLACE_OF: Record<string, string[]> = { ANTHROPIC_API_KEY: ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE"] };

let isKeyless = false;
let unlock: (() => void) | undefined;

/**
 * Lets SDK constructors run without a key. In a paid run the placeholders are inherited by `process.env`, not set on it,
 * so a `.env` loader still sees the variables as free, and they give way to any real key, so as not to shadow it.
 */
export function supplyPlaceholderKeys(paid: boolean): void {
  isKeyless = !paid;
  if (!paid) return becomeKeyless();
  // An unset secret reaches a CI job as an empty variable.
  for (const name of KEY_VARIABLES) if (process.env[name] === "") delete process.env[name];
  const isSet = (name: string): boolean => Object.hasOwn(process.env, name);
  const hasCredential = (name: string): boolean => [...KEY_VARIABLES, ...(IN_PLACE_OF[name] ?? [])].some(isSet);
  setEnvironmentDefaults(KEY_VARIABLES, (name) =>
    currentNetwork()?.paid && hasCredential(name) ? undefined : placeholderFor(name),
  );
}

/** In a replay, keeps a `.env` loader that overrides from putting keys in, until the next test starts. */
export function lockStandInKeys(): void {
  if (!isKeyless) return;
  unlock?.();
  unlock = withEnvironment({
    set: (env, name: string, value) =>
      Reflect.set(env, name, value && PROVIDER_KEYS.has(name) ? PLACEHOLDER_KEY : value),
  });
}

/** Takes out the keys that have been put in since, as by a `.env` loader that overrides. Call it as each test starts. */
export function renewStandInKeys(): void {
  unlock?.();
  unlock = undefined;
  if (isKeyless) supplyStandInKeys();
}
