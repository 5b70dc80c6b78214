import type { AnyHarness } from "../harness/types.ts";
import type { BakedPath } from "../shared/copy-tree.ts";
import type { Trajectory } from "../trajectory/types.ts";
import type { SeenReply } from "./final-answer.ts";

/**
 * How strong the evidence for a verdict is, strongest first.
 *
 * @example
 * const minVerification: VerificationLevel = "external-verifier";
 */
export type VerificationLevel = "compiled" | "external-verifier" | "vote" | "model-self" | "none";

/**
 * What a verification or a scorer found.
 *
 * @example
 * const { outcome }: Verdict = await verify.compiled(trajectory, { command: "npm run lint", enforce: false });
 */
export interface Verdict {
  level: Exclude<VerificationLevel, "none">;
  outcome: "pass" | "fail" | "inconclusive";
  /** From 0 to 1. Missing when inconclusive. */
  score?: number;
  /** What was checked: a command, or a judge's name. */
  name: string;
  reason: string;
  /** What the verifier printed or answered. */
  output?: string;
  /** Present for a scorer's. Without a threshold it only measures, and is no evidence for a pass. */
  scorer?: { threshold?: number };
}

/** A template that was made in the cache. */
export interface PreparedTemplate {
  /** Differs when its content does. */
  key: string;
  baked: BakedPath;
}

/** What verification needs from the run that made a trajectory. */
export interface RunLink {
  /** The case file's folder, which relative paths start from. */
  caseDir: string;
  /** The folder that the workspace was filled from. */
  template?: string;
  prepared?: PreparedTemplate;
  /** The path at which the agent saw its workspace, if that was another. */
  workdir?: string;
  /** The project's folder, which holds the cache. */
  root: string;
  /** Aborted when the case times out or is cancelled. */
  signal: AbortSignal;
  /** Keeps the checks open until `work` settles, so that a verification that nobody awaited still counts. */
  track(work: Promise<unknown>): void;
  addVerdict(verdict: Verdict): void;
  /** Keeps a verdict for the report alone. */
  noteUnenforced?(verdict: Verdict): void;
  /** Names a file or folder that the checks read, so that saving it reruns the case. */
  dependOn(path: string): void;
  /**
   * Runs `work` with its model calls recorded as a judge's: matched strictly, and counted apart from the agent's.
   * The check replay calls `work` again on its own trajectory, so `work` must take all its evidence from its
   * argument and must not add a verdict. Rejects with a `RetreadError` when a judge's call was refused or failed.
   */
  judge<T>(work: (bench: JudgeBench) => T | Promise<T>): Promise<T>;
}

export interface JudgeBench {
  trajectory: Trajectory;
  /** Makes an empty folder, removed with the workspace, whose path is volatile. */
  folder(): string;
  /** The models' replies to the judges' calls since this judge began, oldest first. */
  replies(): SeenReply[];
  /** Runs a harness as the judge, and returns its final answer. */
  ask(harness: AnyHarness, task: { prompt: string; workspace: string; input?: unknown }): Promise<string>;
}
