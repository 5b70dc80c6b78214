import * as z from "zod/mini";
import type { RunOptions } from "../executor/options.ts";
import type { AnyHarness } from "../harness/types.ts";
import { isObject } from "../shared/json.ts";
import { text, texts } from "../shared/options.ts";
import type { ProgrammaticCollect } from "../verify/programmatic-collect.ts";

const MAX_TRIALS = 1000;
/** Node's timers hold at most 2^31 ms, and fire at once beyond that. */
const MAX_TIMEOUT_SEC = 2_000_000;

/** What `benchCase` takes. Paths are relative to the case file. */
export interface CaseOptions<Result = unknown> extends Omit<RunOptions, "harness"> {
  /** One harness, or a table of named variants that each run the case. */
  harness?: AnyHarness | Record<string, AnyHarness>;
  /** The variant whose recording the other variants replay, as ablations. Without it each has its own. */
  recordingOf?: string;
  description?: string;
  tags?: string[];
  /** A `live` case (also spelled `real-llm`) is never replayed: it is skipped unless the run is live. */
  mode?: "replay" | "live" | "real-llm";
  /** How often the case runs, each time with its own recording. Default 1. */
  trials?: number;
  /** The share of trials that must pass. Default 1. */
  minPassRate?: number;
  /** How often a failed case is run again. A pass on retry is flaky. */
  retry?: number;
  /** Gathers sub-agents' result files from the workspace, and hands them to the check as `collected`. */
  programmaticCollect?: true | string | ProgrammaticCollect<Result>;
}

/** An optional member, with the sentence that editors show for it. */
function option<Schema extends z.ZodMiniType>(schema: Schema, description: string): z.ZodMiniOptional<Schema> {
  return z.optional(schema).check(z.describe(description));
}

function isPattern(source: unknown): boolean {
  try {
    return source instanceof RegExp || (typeof source === "string" && source !== "" && Boolean(new RegExp(source)));
  } catch {
    return false;
  }
}

const patternSources = z.array(z.string().check(z.refine(isPattern, "must be a regular expression")));
const patterns = z.array(z.custom(isPattern, "must be a regular expression"));

const runData = {
  prompt: option(
    z.union([z.string(), z.array(z.string()).check(z.minLength(1))], "must be a string, or a list of user turns"),
    "What the harness is asked: a string, or a list of user turns.",
  ),
  input: option(z.unknown(), "Any value, handed to the harness."),
  timeoutSec: option(
    z.number().check(z.positive(), z.lte(MAX_TIMEOUT_SEC)),
    "Seconds that one trial may take. Default 600 in paid modes and 120 otherwise.",
  ),
  workspaceTemplate: option(text, "A folder that fills each trial's workspace, relative to the case file."),
  replay: option(z.strictObject({ log: text }), "Takes the model's replies from another tool's log."),
  volatile: option(patternSources, "Patterns of text that may differ from run to run."),
  dropFields: option(texts, "Body fields that are neither stored nor compared, as dotted paths."),
  optionalCalls: option(patternSources, "Patterns of side calls that a run may make or leave out."),
  keepHeaders: option(texts, "Reply headers to store, in addition to the usual ones."),
  allowHosts: option(texts, "Hosts that are passed through and not recorded."),
  ignoreHosts: option(texts, "Hosts that are answered locally and not stored."),
  ignore: option(texts, "Globs of workspace files that are never compared."),
  checkReplay: option(z.boolean(), "Whether a new recording is replayed once, to learn its volatile values."),
  allowProviderErrors: option(z.boolean(), "Treats a provider's error reply as part of the run, and not as an outage."),
  allowUnknownTools: option(
    z.union([z.boolean(), texts], "must be true, false or a list of tool names"),
    "Lets the model call tools that the harness does not have: all of them, or those named.",
  ),
};

const caseData = {
  description: option(z.string(), "Shown in reports."),
  tags: option(
    z.array(z.string().check(z.regex(/^[^\s()&|!*]+$/, "must be a word without spaces or any of ( ) & | ! *"))),
    "Words to filter by.",
  ),
  mode: option(z.enum(["replay", "live", "real-llm"]), "A live case is never replayed: it runs only in a live run."),
  trials: option(z.int().check(z.gte(1), z.lte(MAX_TRIALS)), "How often the case runs, each with its own recording."),
  minPassRate: option(z.number().check(z.positive(), z.lte(1)), "The share of trials that must pass. Default 1."),
  retry: option(z.int().check(z.gte(0)), "How often a failed case is run again. A pass on retry is flaky."),
  recordingOf: option(text, "The variant whose recording the other variants replay, as ablations."),
};

/** The case options that are plain data, so that YAML can hold them as they are. */
export const dataOptions = { ...runData, ...caseData };

function isHarness(value: unknown): boolean {
  const { name, run } = (value ?? {}) as { name?: unknown; run?: unknown };
  return typeof name === "string" && typeof run === "function";
}

function isVariantTable(value: unknown): boolean {
  const variants = isObject(value) ? Object.entries(value) : [];
  return variants.length > 0 && variants.every(([name, harness]) => name !== "" && isHarness(harness));
}

const runCode = {
  volatile: z.optional(patterns),
  optionalCalls: z.optional(patterns),
  handlers: z.optional(z.array(z.custom(isObject, "must be an msw request handler"))),
  script: z.optional(
    z.custom(
      (value) => Array.isArray(value) || typeof value === "function",
      "must be a list of replies, or a function",
    ),
  ),
};

/** What `executor.run` takes. */
export const runOptionsSchema = z.strictObject({
  ...runData,
  ...runCode,
  harness: z.optional(z.custom(isHarness, "must be a harness, from defineHarness({ name, run })")),
});

/** What `benchCase` takes. */
export const caseOptionsSchema = z.strictObject({
  ...dataOptions,
  ...runCode,
  harness: z.optional(
    z.custom(
      (value) => isHarness(value) || isVariantTable(value),
      "must be a harness, from defineHarness({ name, run }), or a table of named harnesses",
    ),
  ),
  programmaticCollect: z.optional(
    z.custom(
      (value) => value === true || typeof value === "string" || isObject(value),
      "must be true, a folder, or { dir, schema, expected, id }",
    ),
  ),
});
