import { configError, RetreadError } from "../shared/errors.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { runOf } from "./run-link.ts";
import type { Verdict } from "./types.ts";

/** What every verification takes. */
export interface VerifyOptions {
  /** What reports call this verification. */
  name?: string;
  /** With `false`, the verdict is only returned: it neither fails the case nor counts as its evidence. */
  enforce?: boolean;
}

/** Reaches a verdict, adds it to the trajectory's case, and throws unless it is a pass. */
export async function conclude<V extends Verdict>(
  trajectory: Trajectory,
  options: VerifyOptions,
  decide: () => Promise<V>,
): Promise<V> {
  if (!Array.isArray(trajectory?.steps)) {
    throw configError("A verification takes the trajectory first, as in verify.compiled(trajectory, { command }).");
  }
  const work = decide().then((verdict) => settle(trajectory, options, verdict));
  runOf(trajectory)?.track?.(work);
  return await work;
}

function settle<V extends Verdict>(trajectory: Trajectory, options: VerifyOptions, decided: V): V {
  const verdict = { ...decided, name: options.name ?? decided.name };
  if (options.enforce === false) return verdict;
  runOf(trajectory)?.addVerdict(verdict);
  if (verdict.outcome === "pass") return verdict;
  const failed = verdict.outcome === "fail";
  const heading = `Verification ${failed ? "failed" : "was inconclusive"} (${verdict.level}, ${verdict.name})`;
  const message = `${heading}: ${verdict.reason}${verdict.output ? `\n\n${verdict.output}` : ""}`;
  throw new RetreadError(failed ? "failed-verification" : "inconclusive", message);
}
