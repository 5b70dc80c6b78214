import { caseNetwork } from "../../network/context.ts";
import { configError } from "../../shared/errors.ts";
import { parseOptions } from "../../shared/options.ts";
import { declareSetup, setupHost } from "./host.ts";
import { type SetupOptions, setupOptionsSchema } from "./options.ts";
import { runSetup } from "./run-setup.ts";
import { joinSetup } from "./join-setup.ts";

/**
 * What the function of a `recordedSetup` is given.
 *
 * @example
 * const load = async ({ signal }: SetupContext) => (await fetch("https://example.com/faq", { signal })).text();
 */
export interface SetupContext {
  /** Aborted on a timeout or a divergence. */
  signal: AbortSignal;
}

/**
 * Declares work that cases share, such as an index or a login. Its calls have a cassette of their own, so any case replays
 * alone. The returned function runs `build` the first time that it is called, in a case or a hook, and gives its value.
 * A random value that it hands to the cases needs a `volatile` pattern in those.
 *
 * @example
 * const index = recordedSetup("index", () => embedAll(articles));
 * const harness = defineHarness({ name: "support", run: async ({ prompt }) => answer(prompt, await index()) });
 */
export function recordedSetup<T>(
  name: string,
  build: (context: SetupContext) => T | Promise<T>,
  options: SetupOptions = {},
): () => Promise<T> {
  if (typeof name !== "string" || name.trim() === "" || typeof build !== "function")
    throw configError('recordedSetup needs a name and a function: recordedSetup("index", buildIndex).');
  parseOptions("recordedSetup", setupOptionsSchema, options);
  declareSetup(name);
  let setup: ReturnType<typeof runSetup<T>> | undefined;
  return async () => {
    const host = setupHost("recordedSetup");
    setup ??= runSetup(host, name, ({ signal }) => build({ signal }), options);
    return joinSetup(host, setup, caseNetwork()?.recorder);
  };
}
