import * as z from "zod/mini";
import { type RunOptions, runOptionsSchema } from "../executor/options.ts";
import { isHarness } from "../harness/options.ts";
import type { AnyHarness } from "../harness/types.ts";
import { scorersSchema, thresholdsSchema } from "../scorers/types.ts";
import { isObject } from "../shared/json.ts";
import { ofType, share, strictObject, text, wholeNumber } from "../shared/schemas.ts";
import { programmaticCollectSchema } from "../verify/collect-results.ts";
import type { ProgrammaticCollect } from "../verify/programmatic-collect.ts";

export { runOptionsSchema };

const MAX_TRIALS = 1000;

const tag = z.string().check(z.regex(/^[^\s()&|!*]+$/, "must be a word without spaces or any of ( ) & | ! *"));

export const caseOptionsSchema = strictObject({
  ...runOptionsSchema.shape,
  /** One harness, or a table of named variants that each run the case. */
  harness: z.optional(
    ofType<AnyHarness | Record<string, AnyHarness>>(
      "a harness, from defineHarness({ name, run }), or a table of named harnesses",
      (value) => isHarness(value) || isVariantTable(value),
    ),
  ),
  /**
   * The variant whose recording the other variants replay, as ablations. Without it each has its own. In a case with
   * `faults` it may be the id of another case, whose recording this one then replays.
   */
  recordingOf: z.optional(text),
  /** Shown in reports. */
  description: z.optional(z.string()),
  /** Words to filter by. */
  tags: z.optional(z.array(tag)),
  /**
   * A `live` case (also spelled `real-llm`) is never replayed: it is skipped unless the run is live. A `replay` case
   * is never run live: in a live run it is replayed.
   */
  mode: z.optional(z.enum(["replay", "live", "real-llm"])),
  /** How often the case runs, each time with its own recording. Default 1, and at most 1,000. */
  trials: z.optional(z.int().check(z.gte(1), z.lte(MAX_TRIALS))),
  /** The share of trials that must pass. Default 1. */
  minPassRate: z.optional(share),
  /** How often a failed case is run again. A pass on retry is flaky. */
  retry: z.optional(wholeNumber),
  /** The right answer, handed to the scorers. */
  expected: z.optional(z.unknown()),
  /** Functions that rate each trial from 0 to 1, such as autoevals'. In a table, each score takes its key as its name. */
  scorers: z.optional(scorersSchema),
  /** The least score that passes, by the score's name. A score without one fails nothing. */
  thresholds: z.optional(thresholdsSchema),
  programmaticCollect: z.optional(
    z.union(
      [z.boolean(), z.string(), programmaticCollectSchema],
      "must be true, false, a folder, or { dir, schema, expected, id }",
    ),
  ),
});

/**
 * What `benchCase` takes. Paths are relative to the case file. `Result` is the type of a collected result.
 *
 * @example
 * const options: CaseOptions = { harness, prompt: "Refund order 7", trials: 4, minPassRate: 0.75 };
 */
export interface CaseOptions<Result = unknown> extends Omit<RunOptions, "harness">, z.input<typeof caseOptionsSchema> {
  /**
   * Gathers sub-agents' result files from the workspace, and hands them to the check as `collected`. The case fails
   * when any is missing or invalid.
   */
  programmaticCollect?: boolean | string | ProgrammaticCollect<Result>;
}

function isVariantTable(value: unknown): boolean {
  const variants = isObject(value) ? Object.entries(value) : [];
  return variants.length > 0 && variants.every(([name, harness]) => name !== "" && isHarness(harness));
}
