import type { MatchRules } from "../cassette/rules.ts";
import type { Network } from "../network/types.ts";
import type { ToolCall } from "../trajectory/types.ts";

/** An agent under test: its loop, prompts and tools. */
export interface Harness<Input = unknown, Prompt extends string | string[] = string> extends MatchRules {
  name: string;
  /** Runs the agent, and returns its final answer or nothing. A value that is not text is written as JSON. */
  run(context: HarnessContext<Input, Prompt>): unknown;
  /** For the fingerprint. */
  version?: string | (() => string);
  /** Tells an error from a success, where the wire does not. */
  isToolError?(result: unknown, call: ToolCall): boolean;
  /** Whether a result says that the harness has no such tool. Given, it outranks the tools that requests declare. */
  isUnknownTool?(result: unknown): boolean;
  /** Globs, relative to the case file, of sources that are not imported: saving one reruns the case. */
  watch?: string[];
  /** Hosts that are answered locally and not stored, in addition to the project's. */
  ignoreHosts?: string[];
}

/** A harness of any input and prompt type. */
export type AnyHarness = Harness<unknown, string | string[]>;

export interface HarnessContext<Input = unknown, Prompt extends string | string[] = string> {
  /** The case's prompt as it was written: a string, or a list of user turns. */
  prompt: Prompt;
  input: Input;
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
  /** For adapters. */
  runtime: HarnessRuntime;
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

/** What an adapter needs from the run that it is part of. */
export interface HarnessRuntime {
  root: string;
  /** The case file's folder, which relative paths start from. */
  caseDir: string;
  /** The folder that the workspace was filled from. */
  template?: string;
  /** The network of the calling code, which knows the `agent()` that the call is in. */
  network(): Network;
  /** Makes a folder beside the workspace, removed with it. Its path is volatile. The same name gives the same folder. */
  folder(name: string): string;
  /** Declares a value that this run made, such as an install path. Cassettes hold `name` in its place. */
  rename(name: string, value: string): void;
  /** Declares a secret, which no file will hold. */
  secret(value: string): void;
  /** Settles whether a tool call failed, for a harness that knows what the wire does not say. */
  toolOutcome(callId: string, failed: boolean): void;
  /** The text of the model's latest reply to the named `agent()`, for a harness that returned nothing. */
  lastText(agent: string): string;
  /** The tokens that the run's model calls have used so far, recorded ones included. */
  tokensUsed(): number;
  /** Asks `guard` before each model call, with the name of its `agent()`. An error fails the call, unmade and unrecorded. */
  guardModelCalls(guard: (agent: string | undefined) => Error | undefined): void;
  /** Adds to the run's result. */
  report(facts: RunFacts): void;
}

export interface RunFacts {
  /** What confined the harness, in words. */
  confinement?: string;
  /** The benchmark's score after each iteration of a loop, or `null` where it could not be judged. */
  iterationScores?: (number | null)[];
  /** Why the run cannot count as a pass, although it ran to its end. */
  inconclusive?: string;
}
