import type * as z from "zod/mini";
import type { MatchRules } from "../cassette/rules.ts";
import type { harnessOptionsSchema } from "./options.ts";

/**
 * An agent under test: its loop, prompts and tools.
 *
 * @example
 * const support: Harness = defineHarness({ name: "support", run: ({ prompt }) => ask(prompt) });
 */
export interface Harness<Input = unknown, Prompt extends string | string[] = string>
  extends MatchRules, z.input<typeof harnessOptionsSchema> {
  name: string;
  /** The names of its plugins, for the fingerprint and `run-meta.json`. */
  plugins?: string[];
  /** The path at which the agent sees its workspace, if that is another. The set-up and verifiers then see it there too. */
  workdir?: string;
  /** Runs the agent, and returns its final answer or nothing. A value that is not text is written as JSON. */
  run(context: HarnessContext<Input, Prompt>): unknown;
}

/** A harness of any input and prompt type. */
export type AnyHarness = Harness<unknown, string | string[]>;

/**
 * What a harness's `run` is given for one trial.
 *
 * @example
 * const run = ({ prompt, workspace, signal }: HarnessContext) => myAgent(prompt, { cwd: workspace, signal });
 */
export interface HarnessContext<Input = unknown, Prompt extends string | string[] = string> {
  /** The case's prompt as it was written: a string, or a list of user turns. */
  prompt: Prompt;
  input: Input;
  /** Present when the case has a simulated user. `prompt` is then their first turn. */
  user?: UserHandle;
  /** A fresh folder, filled from the case's template. */
  workspace: string;
  /** Aborted on a timeout or a divergence. */
  signal: AbortSignal;
  /** Counts from 0. */
  trial: number;
  /** The same in every run of this case and trial. */
  seed: number;
  /**
   * Wraps a tool so that its timing and errors are exact. With `replay: true` its result is recorded, and a replay
   * does not run it again; the wrapped tool then always returns a promise.
   */
  tool: ToolWrapper;
  /** Runs `work` as a named agent: the conversations that it starts carry that name in the trajectory. */
  agent: <T>(name: string, work: () => T) => T;
}

/**
 * The simulated user, as a harness talks to them.
 *
 * @example
 * async function converse(turn: string | undefined, user: UserHandle) {
 *   while (turn !== undefined) turn = await user.reply(await ask(turn));
 * }
 */
export interface UserHandle {
  /** Shows the user what the agent said. Gives their next turn, or `undefined` when the conversation is over. */
  reply: (agentText: string | null | undefined) => Promise<string | undefined>;
}

export interface ToolWrapper {
  <Args extends unknown[], Result>(
    name: string,
    fn: (...args: Args) => Result,
    options: { replay: true },
  ): (...args: Args) => Promise<Awaited<Result>>;
  <Args extends unknown[], Result>(
    name: string,
    fn: (...args: Args) => Result,
    options?: { replay?: false },
  ): (...args: Args) => Result;
}
