import * as z from "zod/mini";
import { parseOptions } from "../shared/options.ts";
import { callback } from "../shared/schemas.ts";
import { harnessOptionsSchema } from "./options.ts";
import type { Harness } from "./types.ts";

/** Other members are allowed, since a harness may be an object of the user's with state of its own. */
const harnessSchema = z.object({ name: z.string(), run: callback(), ...harnessOptionsSchema.shape });

/**
 * Describes an agent to Retread. The agent itself needs no Retread code.
 *
 * @example
 * const coder = defineHarness({
 *   name: "coder",
 *   run: ({ prompt, workspace, signal }) => myAgent(prompt, { cwd: workspace, signal }),
 * });
 */
export function defineHarness<Input = unknown, Prompt extends string | string[] = string>(
  harness: Harness<Input, Prompt>,
): Harness<Input, Prompt> {
  parseOptions("defineHarness", harnessSchema, harness);
  return harness;
}
