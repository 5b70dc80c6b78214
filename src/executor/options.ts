import * as z from "zod/mini";
import { type MatchRules, matchRulesSchema } from "../cassette/rules.ts";
import { type Fault, faultSchema } from "../faults/schema.ts";
import { anyHarness } from "../harness/options.ts";
import { commandModeSchema } from "../network/channels/command/types.ts";
import type { MswHandler } from "../network/msw-internals.ts";
import type { Script } from "../protocols/script.ts";
import { isObject } from "../shared/json.ts";
import { nonBlankText, ofType, strictObject, text, texts } from "../shared/schemas.ts";
import { type SimulatedUser, simulatedUserSchema } from "../user/simulated-user.ts";

/** Node's timers hold at most 2^31 ms, and fire at once beyond that. */
export const timerSeconds = z.number().check(z.positive(), z.lte(2_000_000));

export const gitTemplateSchema = strictObject({
  /** A bundle or a repository, relative to the case file. */
  git: text,
  /** A branch, tag or commit. Default `HEAD`. */
  ref: z.optional(z.string().check(z.regex(/^[^-]/, "must name a branch, tag or commit"))),
});

export const runOptionsSchema = strictObject({
  /** The agent under test. It may be left out when `replay.log` is given: the checks then run on the log itself. */
  harness: z.optional(anyHarness),
  /** What the harness is asked: a string, or a list of user turns. */
  prompt: z.optional(
    z.union([z.string(), z.array(z.string()).check(z.minLength(1))], "must be text, or a list of user turns"),
  ),
  user: z.optional(simulatedUserSchema),
  /** Any value, handed to the harness. */
  input: z.optional(z.unknown()),
  /** Seconds that one trial may take. Default 600 in paid modes and 120 otherwise. */
  timeoutSec: z.optional(timerSeconds),
  /** What fills each trial's workspace, relative to the case file: a folder, or a commit of a bundle or repository. */
  workspaceTemplate: z.optional(z.union([text, gitTemplateSchema], "must be a folder, or { git, ref }")),
  /**
   * Shell commands that prepare the template, such as `npm ci`. They run once, outside `timeoutSec`, and what they write
   * in their folder is cached.
   */
  setup: z.optional(z.union([nonBlankText, z.array(nonBlankText)], 'must be a list of commands, such as ["npm ci"]')),
  /** msw handlers, which answer requests before the cassette does. */
  handlers: z.optional(
    z.array(
      ofType<MswHandler>("an msw request handler", (value) => isObject(value) && typeof value.run === "function"),
    ),
  ),
  /** A scripted model, in place of a provider. */
  script: z.optional(
    ofType<Script>("a list of replies, or a function", (value) => Array.isArray(value) || typeof value === "function"),
  ),
  faults: z.optional(z.array(faultSchema)),
  /** Takes the model's replies from another tool's log. */
  replay: z.optional(z.strictObject({ log: text })),
  ...matchRulesSchema.shape,
  /** Hosts that are passed through and not recorded. */
  allowHosts: z.optional(texts),
  /** Hosts that are answered locally and not stored. */
  ignoreHosts: z.optional(texts),
  /** Workspace files that are never compared, as `.gitignore` lines. */
  ignore: z.optional(texts),
  /** Whether a new recording is replayed once, to learn its volatile values. */
  checkReplay: z.optional(z.boolean()),
  /** Whether a replay runs the model's commands, and whose output the harness gets. It outranks the harness's and the project's. */
  commands: z.optional(commandModeSchema),
  /** Records provider errors as they are, for a case about how the harness deals with them. */
  allowProviderErrors: z.optional(z.boolean()),
  /** Lets the model call tools that the harness does not have: all of them, or those named. */
  allowUnknownTools: z.optional(z.union([z.boolean(), texts], "must be true, false or a list of tool names")),
});

/**
 * What one run of a harness takes. Paths are relative to the case file.
 *
 * @example
 * const options: RunOptions = { harness: coder, prompt: "Fix sum.ts", workspaceTemplate: "fixtures/sum" };
 */
export interface RunOptions extends MatchRules, z.input<typeof runOptionsSchema> {
  // Named here, because a declaration file drops the JSDoc of members that it inlines from another file's schema.
  /** A model that plays the user after the prompt, from `simulatedUser`. */
  user?: SimulatedUser;
  /** Failures to inject into model calls, tools and HTTP calls. One that never fires fails the case. */
  faults?: Fault[];
}
