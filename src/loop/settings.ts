import * as z from "zod/mini";
import { timerSeconds } from "../executor/options.ts";
import { settingsSchema } from "../executor/settings.ts";
import { anyHarness } from "../harness/options.ts";
import { configError } from "../shared/errors.ts";
import { parseOptions } from "../shared/options.ts";
import {
  amount,
  callback,
  nonBlankText,
  object,
  positiveInteger,
  strictObject,
  wholeNumber,
} from "../shared/schemas.ts";
import { checkName, type CompiledOptions, compiledSchema } from "../verify/compiled.ts";
import { isSubpath } from "../verify/hidden-files.ts";

const limit = z.union([positiveInteger, z.literal(Infinity)], "must be a whole number above 0, or Infinity");
const seconds = z.union([timerSeconds, z.literal(Infinity)]);
const subfolder = nonBlankText.check(z.refine(isSubpath, "must be a subfolder"));
const check: z.ZodMiniType<Check, Check> = z.omit(compiledSchema, { enforce: true });
const scorer = callback<(candidate: { workspace: string; iteration: number }) => number | Promise<number>>();

const role = strictObject({
  /** This role's own harness, with its own model, tools and MCP servers. */
  harness: z.optional(anyHarness),
  /** Markdown files, or folders with a `SKILL.md`, relative to the case file. */
  skills: z.optional(z.array(nonBlankText)),
  /** Replaces or rewrites the role's instructions. The specification, evidence and reply format follow them. */
  prompt: z.optional(z.union([nonBlankText, callback<(standard: string) => string>()])),
});

const defaults = object({
  /** Default 3. */
  iterations: z._default(limit, 3),
  /**
   * Default 20 million. Once they are used, the role at work is stopped at its next model call. Only tokens that the
   * provider reports count, so not those of a call that a kill cuts off.
   */
  maxTokens: z._default(limit, 20_000_000),
  /** Default four hours. The role at work is stopped. */
  maxSeconds: z._default(seconds, 4 * 3600),
  /** Stops after this many iterations in a row that verify nothing new. Default 3. */
  patience: z._default(limit, 3),
  /** How often a role is asked again after an invalid deliverable, and tried again after a timeout. Default 2. */
  retries: z._default(wholeNumber.check(z.lte(10)), 2),
  /** Folders of installed packages, which every copy gets. Default `node_modules` and `.venv`. */
  dependencies: z._default(z.array(subfolder), ["node_modules", ".venv"]),
  /** Control: with `false`, the first plan serves every iteration. */
  planUpdate: z._default(z.boolean(), true),
  /** Control: with `false`, the planner and the developer see no evidence. */
  evidenceFeedback: z._default(z.boolean(), true),
  /** Control: with `false`, the developer starts from the original files every time. */
  warmStart: z._default(z.boolean(), true),
});

const loopOptionsSchema = strictObject({
  /** The inner harness, which plays every role that has none of its own. */
  harness: anyHarness,
  name: z.optional(nonBlankText),
  ...defaults.shape,
  /** US dollars. Once they are spent, the role at work is stopped at its next model call. */
  maxCostUsd: z.optional(z.union([z.number().check(z.positive()), z.literal(Infinity)], "must be above 0")),
  /** US dollars per million tokens, by model name, for a model whose price is not known. */
  prices: z.optional(settingsSchema.shape.prices.def.innerType),
  /** How long one try of a role may take. Default one hour. */
  roleTimeoutSec: z.optional(seconds),
  /** How long `retread loop` waits for a provider that is down. Default six hours. It counts towards `maxSeconds`. */
  maxOutageSec: z.optional(z.union([amount, z.literal(Infinity)], "must be 0 or more")),
  /** Files that the program writes as it runs, as `.gitignore` lines. A line that starts with `!` names a source. */
  data: z.optional(z.array(nonBlankText)),
  /** Feedback: run on every candidate, and shown to QA, which cannot overrule them. */
  checks: z.optional(z.union([check, z.array(check)])),
  /** The benchmark's verifier. It scores each iteration after the loop has ended, so no role can see it. */
  score: z.optional(z.union([check, scorer], "must be a function, or options as verify.compiled takes them")),
  roles: z.optional(z.strictObject({ planner: z.optional(role), developer: z.optional(role), qa: z.optional(role) })),
  /** Build output and other files that are not sources, as `.gitignore` lines. */
  ignore: z.optional(z.array(nonBlankText)),
  /** Control: no roles. One plain pass on the specification, or three for each iteration on the same budget. */
  plain: z.optional(z.enum(["once", "repeated"])),
  /** Gets one line for each thing that happens. */
  onProgress: z.optional(callback<(line: string) => void>()),
});

/**
 * What `harnessOfHarness` takes.
 *
 * @example
 * const options: LoopOptions = { harness: coder, iterations: 10, maxCostUsd: 5 };
 */
export interface LoopOptions extends z.input<typeof loopOptionsSchema> {}

/**
 * What one of a loop's `roles` takes.
 *
 * @example
 * const developer: RoleOptions = { harness: coder, prompt: (standard) => `${standard} Write the test first.` };
 */
export interface RoleOptions extends z.input<typeof role> {}

/**
 * A program, as `verify.compiled` takes it.
 *
 * @example
 * const check: Check = { command: ["node", "--test"] };
 */
export type Check = Omit<CompiledOptions, "enforce">;

/** The options with their defaults filled in. */
export type LoopSettings = Omit<z.output<typeof loopOptionsSchema>, "checks"> & { checks: Check[] };

export function loopSettings(options: LoopOptions): LoopSettings {
  parseOptions("harnessOfHarness", loopOptionsSchema, options);
  // The loop's fingerprint is a digest of the settings as JSON, so they keep the author's order of keys.
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const checks = [options.checks ?? []].flat();
  const twice = checks.map(checkName).find((name, index, names) => names.indexOf(name) < index);
  if (twice) throw configError(`Two of the loop's checks are called "${twice}". Give one of them a \`name\`.`);
  const settings = { ...defaults.parse({}), ...given, harness: options.harness, checks };
  return options.plain === "once" ? { ...settings, iterations: 1 } : settings;
}

/** The path at which the developer sees the project, and so the checks do, if that is not their folder's own. */
export function workdirOf({ harness, roles }: LoopSettings): string | undefined {
  return (roles?.developer?.harness ?? harness).workdir;
}
