export type { Check, LoopOptions, RoleOptions } from "./settings.ts";

/**
 * One of the three agents of a loop.
 *
 * @example
 * const role: Role = "qa";
 */
export type Role = "planner" | "developer" | "qa";

export const STOPS = [
  "complete",
  "iterations",
  "tokens",
  "cost",
  "time",
  "outage",
  "no-progress",
  "invalid-plan",
] as const;

/**
 * Why a loop ended.
 *
 * @example
 * const isComplete = (stop: Stop) => stop === "complete";
 */
export type Stop = (typeof STOPS)[number];

/**
 * One round of a loop: its goal, its commit, and whether that was kept.
 *
 * @example
 * const rolledBack = (iterations: Iteration[]) => iterations.filter(({ decision }) => decision === "rolled-back");
 */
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

/**
 * What a loop returns. In a case it is the final answer, as JSON.
 *
 * @example
 * const { stop, gaps }: LoopResult = JSON.parse(trajectory.finalResponse);
 */
export interface LoopResult {
  stop: Stop;
  /** The last commit of the loop's history. */
  commit: string;
  iterations: Iteration[];
  /** The ids of what is failing or unproven. */
  gaps: string[];
}
