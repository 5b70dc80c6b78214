import type { TestProjectInlineConfiguration, ViteUserConfig } from "vitest/config";
import * as z from "zod/mini";
import { settingsSchema } from "../executor/settings.ts";
import { isObject } from "../shared/json.ts";
import { strictObject, text, texts } from "../shared/schemas.ts";

// An interface, because the declarations cannot name some of the types inside Vitest 5's.
export interface TestOptions extends NonNullable<TestProjectInlineConfiguration["test"]> {}

export const projectOptionsSchema = strictObject({
  ...settingsSchema.shape,
  /** The project's name. Default `agent-evals`. */
  name: z.optional(text),
  /** Default: the root of the Vitest configuration. */
  root: z.optional(text),
  /** Globs of the case files. Default: every `*.bench-case.{ts,yaml,yml}`. */
  include: z.optional(texts),
  /** Globs to leave out, in addition to `node_modules` and `.git`. */
  exclude: z.optional(texts),
  /**
   * With `"modules"`, the default, each case file gets fresh project modules, variables and globals, while its worker and
   * `node_modules` stay loaded. `true` starts a worker for each file, which is far slower. `false` resets nothing.
   * What a package keeps or sets as it loads outlasts the file, as do running timers and ES modules loaded by `require`.
   */
  isolate: z.optional(z.literal(["modules", true, false])),
  /** How often a failed case is run again. A pass on retry is flaky. Default 0. */
  retry: z.optional(z.int().check(z.nonnegative())),
  /** Vitest's options for the project, such as `setupFiles`, `env` or `pool`. */
  test: z.optional(z.custom<TestOptions>(isObject, "must be an object")),
  /** Vite's options for the project, such as `resolve.alias` or `plugins`. It inherits none from the root. */
  vite: z.optional(z.custom<Omit<ViteUserConfig, "test">>(isObject, "must be an object")),
});

/**
 * What `agentEvals` takes. Paths are relative to the project root.
 *
 * @example
 * const options: AgentEvalsOptions = { gate: "regressions", maxConcurrency: 4 };
 */
export interface AgentEvalsOptions extends z.input<typeof settingsSchema>, z.input<typeof projectOptionsSchema> {}
