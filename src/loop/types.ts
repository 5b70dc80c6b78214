import type { AnyHarness, Harness } from "../harness/types.ts";
import type { CompiledOptions } from "../verify/compiled.ts";

export type Role = "planner" | "developer" | "qa";

export interface RoleOptions {
  /** This role's own harness, with its own model, tools and MCP servers. */
  harness?: Harness | AnyHarness;
  /** Markdown files, or folders with a `SKILL.md`, relative to the case file. */
  skills?: string[];
  /** Replaces or rewrites the role's instructions. The specification, evidence and reply format follow them. */
  prompt?: string | ((standard: string) => string);
}

/** A program, as `verify.compiled` takes it. */
export type Check = Omit<CompiledOptions, "enforce">;

export interface LoopOptions {
  /** The inner harness, which plays every role that has none of its own. */
  harness: Harness | AnyHarness;
  name?: string;
  /** Default 3. */
  iterations?: number;
  /** Default 20 million. Once they are used, the role at work is stopped at its next model call. */
  maxTokens?: number;
  /** Default four hours. The role at work is stopped. */
  maxSeconds?: number;
  /** Stops after this many iterations in a row that verify nothing new. Default 3. */
  patience?: number;
  /** How often a role is asked again after an invalid deliverable. Default 2. */
  retries?: number;
  /** Feedback: run on every candidate, and shown to QA, which cannot overrule them. */
  checks?: Check | Check[];
  /** The benchmark's verifier. It scores each iteration after the loop has ended, so no role can see it. */
  score?: Check | ((candidate: { workspace: string; iteration: number }) => number | Promise<number>);
  roles?: Partial<Record<Role, RoleOptions>>;
  /** Build output and other files that are not sources, as `.gitignore` lines. */
  ignore?: string[];
  /** Folders of installed packages, which every copy gets. Default `node_modules` and `.venv`. */
  dependencies?: string[];
  /** Control: with `false`, the first plan serves every iteration. */
  planUpdate?: boolean;
  /** Control: with `false`, the planner and the developer see no evidence. */
  evidenceFeedback?: boolean;
  /** Control: with `false`, the developer starts from the original files every time. */
  warmStart?: boolean;
  /** Control: no roles. One plain pass on the specification, or three for each iteration on the same budget. */
  plain?: "once" | "repeated";
  /** Gets one line for each thing that happens. */
  onProgress?: (line: string) => void;
}

export type Stop = "complete" | "iterations" | "tokens" | "time" | "no-progress" | "invalid-plan";

export interface Iteration {
  number: number;
  goal: string;
  /** The developer's commit. */
  candidate: string;
  /** `unverified`: kept, although no QA report holds for it. */
  decision: "accepted" | "unverified" | "rolled-back";
  /** What the runtime contained, such as an edit by the planner. */
  incidents: string[];
}

/** What a loop returns. In a case it is the final answer, as JSON. */
export interface LoopResult {
  stop: Stop;
  /** The last commit of the loop's history. */
  commit: string;
  iterations: Iteration[];
  /** The ids of what is failing or unproven. */
  gaps: string[];
}
