// What the CLI and the SDK may ask of one run.
import { statSync } from "node:fs";
import * as z from "zod/mini";
import type { Selection } from "../cases/types.ts";
import { type OverridableSettings, overridableSettings } from "../executor/settings.ts";
import type { Survey } from "../probe/types.ts";
import { MODES } from "../shared/modes.ts";
import { object, ofType, positiveInteger, text, texts, wholeNumber } from "../shared/schemas.ts";

/** The options that the project's plugin and workers act on. */
export const runRequestSchema = object({
  /** Takes the place of `RETREAD_MODE`. */
  mode: z.optional(z.enum(MODES)),
  /** Case ids, in which `*` stands for any text. */
  ids: z.optional(texts),
  /** A case needs one of these tags, and none of those that start with `!`. */
  tags: z.optional(texts),
  /** The named baseline to compare the run with. */
  baseline: z.optional(text),
  /** Goes on with a paid run that was stopped. */
  resume: z.optional(z.boolean()),
  ...overridableSettings,
  /** Leaves out the terminal summary and the progress lines. In `runBenchmark` the default is `true`. */
  quiet: z.optional(z.boolean()),
});

/** Which project and which of its files. */
export const projectChoiceSchema = object({
  /** The project's folder. Default: the current one. */
  root: z.optional(text.check(z.refine(isFolder, { error: ({ input }) => `there is no folder ${String(input)}` }))),
  /** The Vitest configuration file. */
  config: z.optional(text),
  /** The project's name, when `agentEvals()` made more than one. */
  project: z.optional(text),
  /** Only case files whose path holds one of these texts. */
  files: z.optional(texts),
});

/** What Vitest itself does with a run. Each has the meaning of Vitest's flag of that name. */
export const vitestOptionsSchema = object({
  update: z.optional(z.boolean()),
  retry: z.optional(wholeNumber),
  maxWorkers: z.optional(positiveInteger),
  /** Such as `2/4`. The results are written as a blob, for `mergeReports`. */
  shard: z.optional(
    z.string().check(z.refine(isShard, "must be INDEX/COUNT, such as 2/4, with INDEX from 1 to COUNT")),
  ),
  /** Runs nothing, and reports on the shards' blobs. */
  mergeReports: z.optional(z.boolean()),
  reporters: z.optional(texts),
  /** Stops the run once the cases that have started are done. */
  signal: z.optional(ofType<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal)),
});

export interface RequestOptions extends OverridableSettings, z.input<typeof runRequestSchema> {}

/** What the CLI and the SDK ask of one run, as `provide.retreadRequest`. It outranks the environment and the options. */
export interface RunRequest extends RequestOptions {
  /** Times each case's harness, and writes no report and no baseline. */
  bench?: { timeMs: number };
  /** The run serves another command, and writes no report and no baseline. */
  unreported?: boolean;
  /** Notes how each trial stands to its recording. */
  survey?: Survey;
  only?: Selection["only"];
  healStale?: boolean;
}

export type ProjectOptions = z.input<typeof projectChoiceSchema>;
export type VitestOptions = z.input<typeof vitestOptionsSchema>;

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function isShard(value: string): boolean {
  const [, index, total] = /^([1-9]\d*)\/(\d+)$/.exec(value) ?? [];
  return Number(index) <= Number(total);
}
