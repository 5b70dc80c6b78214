import * as z from "zod/mini";
import { configError } from "../shared/errors.ts";
import { isPaid } from "../shared/modes.ts";
import { parseOptions } from "../shared/options.ts";
import {
  projectChoiceSchema,
  type ProjectOptions,
  type RequestOptions,
  runRequestSchema,
  type VitestOptions,
  vitestOptionsSchema,
} from "../vitest/run-request.ts";

const benchmarkOptionsSchema = z.strictObject({
  ...projectChoiceSchema.shape,
  ...runRequestSchema.shape,
  ...vitestOptionsSchema.shape,
});

/**
 * What `runBenchmark` takes.
 *
 * @example
 * const options: BenchmarkOptions = { tags: ["smoke"], baseline: "main" };
 */
export interface BenchmarkOptions extends ProjectOptions, VitestOptions, RequestOptions {}

/** Refuses an invalid option, and options that contradict each other. */
export function checkOptions(given: BenchmarkOptions): BenchmarkOptions {
  const options = parseOptions("the run", benchmarkOptionsSchema, given);
  if (options.update && options.mode && isPaid(options.mode)) {
    throw configError(
      `Updating baselines never reaches a provider, so it cannot go with ${options.mode} mode. Run that first, then \`retread replay -u\`.`,
    );
  }
  if (options.shard && options.mergeReports)
    throw configError("A run is either one shard or the merge of all of them. Run the shards first, then merge.");
  return options;
}
