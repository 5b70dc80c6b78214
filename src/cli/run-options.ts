import { statSync } from "node:fs";
import { z } from "zod";
import { didYouMean } from "../shared/suggest.ts";
import { isPaid, MODES } from "../shared/modes.ts";
import { configError } from "../shared/errors.ts";
import type { ProjectOptions, VitestOptions } from "../vitest/node-api.ts";
import type { RunRequest } from "../vitest/types.ts";

export interface BenchmarkOptions extends ProjectOptions, VitestOptions, Omit<RunRequest, "bench" | "quiet"> {
  /** Prints nothing. Default: true. */
  quiet?: boolean;
}

const text = z.string().min(1);
const texts = z.array(text);
const shard = z.string().refine((value) => {
  const [, index, total] = /^([1-9]\d*)\/(\d+)$/.exec(value) ?? [];
  return Number(index) <= Number(total);
}, "expected INDEX/COUNT, such as 2/4, with INDEX from 1 to COUNT");

const shape = {
  root: text.refine((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory(), "there is no such folder"),
  config: text,
  project: text,
  files: texts,
  mode: z.enum(MODES),
  ids: texts,
  tags: texts,
  baseline: text,
  resume: z.boolean(),
  gate: z.enum(["all", "regressions"]),
  maxConcurrency: z.int().positive(),
  maxTokens: z.int().positive(),
  maxCostUsd: z.number().positive(),
  update: z.boolean(),
  retry: z.int().nonnegative(),
  maxWorkers: z.int().positive(),
  shard,
  mergeReports: z.boolean(),
  reporters: texts,
  signal: z.instanceof(AbortSignal),
  quiet: z.boolean(),
} satisfies Record<keyof BenchmarkOptions, z.ZodType>;

/** Refuses what would otherwise be ignored, such as a misspelt budget. */
export function checkOptions(options: BenchmarkOptions): BenchmarkOptions {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(shape, name))
      throw configError(`"${name}" is not an option of a run.${didYouMean(name, Object.keys(shape))}`);
    const issue = shape[name as keyof typeof shape].optional().safeParse(value).error?.issues[0];
    if (issue) throw configError(`The option ${name} cannot be ${JSON.stringify(value)}: ${issue.message}.`);
  }
  if (options.update && options.mode && isPaid(options.mode)) {
    throw configError(
      `Updating baselines never reaches a provider, so it cannot go with ${options.mode} mode. Run that first, then \`retread replay -u\`.`,
    );
  }
  if (options.shard && options.mergeReports)
    throw configError("A run is either one shard or the merge of all of them. Run the shards first, then merge.");
  return options;
}
