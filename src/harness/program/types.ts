import type * as z from "zod/mini";
import type { MatchRules } from "../../cassette/rules.ts";
import type { ShellHabits } from "../../network/channels/command/hook/program.ts";
import type { programOptionsSchema, providerSchema } from "../options.ts";
import type { HarnessRuntime } from "../runtime.ts";
import type { Harness } from "../types.ts";

/** A harness that runs a program. A list of prompts is one turn each. */
export type ProgramHarness = Harness<unknown, string | string[]>;

/** What every harness that runs a program takes. */
export interface ProgramOptions extends MatchRules, z.input<typeof programOptionsSchema> {}

/**
 * A model provider that a program reaches through the gateway.
 *
 * @example
 * const local: Provider = { baseURL: "http://localhost:8000/v1", baseURLEnv: "LLM_URL", apiKeyEnv: "LLM_KEY" };
 */
export interface Provider extends z.input<typeof providerSchema> {}

/** One run of a harness: its folders and its gateway, which last for all of its turns. */
export interface ProgramContext {
  workspace: string;
  /** The workspace's path as the program sees it. */
  workdir: string;
  home: string;
  input: unknown;
  runtime: HarnessRuntime;
  /** The program's API key. */
  token: string;
  /** Each provider's base URL on the gateway. */
  baseURLs: Record<string, string>;
  /** Writes a file in the home folder, as JSON unless it is text, and returns its path. */
  write: (path: string, content: unknown) => string;
}

export interface PromptTurn {
  prompt: string;
  /** Counts from 0. */
  turn: number;
}

export interface Launch {
  command: string[];
  env?: Record<string, string>;
  stdin?: string;
}

/** How to drive one program. */
export interface ProgramDriver {
  name: string;
  providers: Record<string, Provider>;
  /** The program's own sandbox or permission policy, in words. */
  policy?: string;
  /** What to do instead, when the program cannot take more than one turn. */
  oneTurnOnly?: string;
  shell?: ShellHabits;
  launch(context: ProgramContext, turn: PromptTurn): Launch;
  /** Finds the answer, or the program's own account of its failure, in what it printed. The default is all of stdout. */
  read?(stdout: string, context: ProgramContext): { answer?: string; error?: string };
}
