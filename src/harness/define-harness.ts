import { configError } from "../shared/errors.ts";
import type { Harness } from "./types.ts";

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
  if (typeof harness?.name !== "string" || typeof harness.run !== "function") {
    throw configError('A harness needs a name and a run function: defineHarness({ name: "coder", run }).');
  }
  return harness;
}
