import type * as z from "zod/mini";
import { type MatchRules, matchRulesSchema } from "../../cassette/rules.ts";
import { strictObject } from "../../shared/schemas.ts";
import { runOptionsSchema } from "../options.ts";

const { timeoutSec, handlers, script, allowHosts, ignoreHosts, checkReplay } = runOptionsSchema.shape;

export const setupOptionsSchema = strictObject({
  ...matchRulesSchema.shape,
  /** Seconds that the set-up may take. Default 600 in paid modes and 120 otherwise. */
  timeoutSec,
  /** msw handlers, which answer requests before the cassette does. */
  handlers,
  /** A scripted model, in place of a provider. */
  script,
  /** Hosts that are passed through and not recorded. */
  allowHosts,
  /** Hosts that are answered locally and not stored. */
  ignoreHosts,
  /** Runs the set-up a second time after it is recorded, to learn which values in its requests are random. Default `false`. */
  checkReplay,
});

/**
 * What `recordedSetup` takes.
 *
 * @example
 * const options: SetupOptions = { timeoutSec: 900 };
 */
export interface SetupOptions extends MatchRules, z.input<typeof setupOptionsSchema> {}
