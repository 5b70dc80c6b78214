import * as z from "zod/mini";
import { anyHarness } from "../harness/options.ts";
import type { AnyHarness } from "../harness/types.ts";
import { callback } from "../shared/schemas.ts";
import type { FileChange, ToolCall } from "../trajectory/types.ts";
import type { Judgement } from "./read-verdict.ts";

/** What a judge may inspect. The agent's own words are left out unless `showClaims` is set. */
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

/** `ask` runs a harness in the judge's copy of the workspace, and returns its answer. */
export type JudgeFunction = (
  evidence: Evidence,
  tools: { ask: (harness: AnyHarness, prompt: string) => Promise<string> },
) => Judgement | Promise<Judgement>;

/** A function, a `rubricJudge`, or a harness, which is asked whether the task was done. */
export type Judge = JudgeFunction | AnyHarness;

export const judgeSchema = z.union(
  [callback<JudgeFunction>(), anyHarness],
  "must be a function, a rubricJudge or a harness",
);
