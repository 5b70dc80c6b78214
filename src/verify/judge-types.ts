import * as z from "zod/mini";
import { anyHarness } from "../harness/options.ts";
import type { AnyHarness } from "../harness/types.ts";
import { callback } from "../shared/schemas.ts";
import type { FileChange, ToolCall } from "../trajectory/types.ts";
import type { Judgement } from "./read-verdict.ts";

/**
 * What a judge may inspect. The agent's own words are left out unless `showClaims` is set.
 *
 * @example
 * const changedOneFile = ({ files }: Evidence) => files.length === 1;
 */
export interface Evidence {
  /** What the user asked of the main agent, turn by turn. */
  prompts: string[];
  toolCalls: ToolCall[];
  /** The files that differ from the template. */
  files: FileChange[];
  /** The judge's own copy of the workspace. Empty for a log. */
  workspace: string;
  /** Only with `showClaims`. */
  finalResponse?: string;
}

/**
 * `ask` runs a harness in the judge's copy of the workspace, and returns its answer.
 *
 * @example
 * const reviewer: JudgeFunction = (_, { ask }) => ask(coder, "Is sum.ts right? Answer PASS or FAIL.");
 */
export type JudgeFunction = (
  evidence: Evidence,
  tools: { ask: (harness: AnyHarness, prompt: string) => Promise<string> },
) => Judgement | Promise<Judgement>;

/**
 * A function, a `rubricJudge`, or a harness, which is asked whether the task was done.
 *
 * @example
 * const judge: Judge = rubricJudge({ rubric: "The fix changes only sum.ts", model: (prompt) => ask(prompt) });
 */
export type Judge = JudgeFunction | AnyHarness;

export const judgeSchema = z.union(
  [callback<JudgeFunction>(), anyHarness],
  "must be a function, a rubricJudge or a harness",
);
