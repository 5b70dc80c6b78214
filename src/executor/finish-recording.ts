import type { Cassette } from "../cassette/types.ts";
import type { Checks } from "./checks.ts";
import type { Execution } from "./execution.ts";
import { isProviderFailure } from "./outage.ts";
import { loadCassette } from "./plan.ts";
import { cassetteOf, checkAndSave, isRecorded, keepAside } from "./recording.ts";

export interface Recording {
  execution: Execution;
  /** Missing when the harness did not run to its end. */
  checks: Checks | undefined;
  /** The cassette as the trial found it. */
  stored: Cassette | undefined;
  error: unknown;
  wasRetried: boolean;
  notes: string[];
}

/** Saves a recording, keeps it aside, or leaves the cassette alone. Gives the cassette if it wrote one. */
export async function finishRecording({
  execution,
  checks,
  stored,
  error,
  wasRetried,
  notes,
}: Recording): Promise<Cassette | undefined> {
  const { plan, session, outage } = execution;
  // The agent's part is worth saving even when a judge got no answer: `heal` can add the judge's later.
  const lostJudge = checks?.judgeFailure !== undefined;
  const calls = session.calls.filter(
    (call) => isRecorded(call, plan) && !(lostJudge && call.judge && isProviderFailure(call)),
  );
  const hasNew = wasRetried || calls.some(({ source }) => source !== "cassette");
  if (!checks || (outage && (stored !== undefined || error !== undefined))) {
    if (hasNew) notes.push(keepAside(plan, cassetteOf(execution, calls)));
    return undefined;
  }

  const isUnchanged =
    !hasNew && session.unused("agent").length === 0 && (error !== undefined || session.unused("judge").length === 0);
  if (stored ? isUnchanged && plan.mode !== "record" : plan.log && calls.length === 0) return undefined;
  // Another file's case of the same id may have been recorded while this one ran.
  if (!stored) loadCassette(plan);
  return checkAndSave(execution, cassetteOf(execution, calls), lostJudge ? [] : checks.judges, notes);
}
