import * as z from "zod/mini";
import { modelSchema } from "../harness/options.ts";
import { parseOptions } from "../shared/options.ts";
import { nonBlankText, positiveInteger, strictObject } from "../shared/schemas.ts";

export const DEFAULT_MAX_TURNS = 10;

export const simulatedUserSchema = strictObject({
  /** What the user wants, with the facts that they know, such as an order's number. The agent is not shown it. */
  goal: nonBlankText,
  /** Who the user is, and how they write. */
  persona: z.optional(z.string()),
  /** Any harness, or a function that sends one prompt to a model through your own SDK and returns its text. */
  model: modelSchema,
  /** The most turns that the user takes, the prompt included. Default 10. */
  maxTurns: z.optional(positiveInteger),
});

/**
 * A model that plays the user, for a case's `user` option.
 *
 * @example
 * const user: SimulatedUser = simulatedUser({ goal: "Get order 7 refunded", model: (prompt) => ask(prompt) });
 */
export interface SimulatedUser extends z.input<typeof simulatedUserSchema> {}

/**
 * A model that plays the user, for a case's `user`. Its calls are recorded, and counted apart from the agent's.
 *
 * @example
 * const user = simulatedUser({ goal: "Get order 7 refunded", persona: "Terse", model: (prompt) => ask(prompt) });
 */
export function simulatedUser(options: SimulatedUser): SimulatedUser {
  return parseOptions("simulatedUser", simulatedUserSchema, options);
}
