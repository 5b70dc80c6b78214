import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import type { Cassette } from "../cassette/types.ts";
import { writeAtomic } from "../shared/files.ts";
import { cassetteOf, recordedCalls } from "./cassette-of.ts";
import { checkReplay } from "./check-replay.ts";
import type { Execution } from "./execution.ts";
import { loadCassette } from "./load-cassette.ts";
import { providerFailureOf } from "./outage.ts";
import type { CheckRun } from "./run-checks.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Trial } from "./trial.ts";
import { judgeFailureOf, trialVerdict } from "./verdict.ts";

export interface Recording {
  execution: Execution;
  run: HarnessRun;
  /** Missing when the harness did not run to its end. */
  checks: CheckRun | undefined;
  /** The cassette as the trial found it. */
  stored: Cassette | undefined;
  wasRetried: boolean;
}

export interface Saved {
  /** Set when a cassette was written. */
  cassette?: Cassette;
  notes: string[];
}

/** Saves a recording, keeps it aside, or leaves the cassette alone. Throws when the recording does not replay. */
export async function saveRecording({ execution, run, checks, stored, wasRetried }: Recording): Promise<Saved> {
  const { trial } = execution;
  const hasFailed = trialVerdict({ trial, run, checks }) !== undefined;
  // The agent's part is worth saving even when a judge got no answer: `heal` can add the judge's later.
  const lostJudge = checks && judgeFailureOf(checks, run.routing) !== undefined;
  const calls = recordedCalls(execution).filter((call) => !(lostJudge && call.judge && providerFailureOf(call)));
  const hasNew =
    wasRetried || execution.recorder.playback.isReordered || calls.some(({ source }) => source !== "cassette");
  const isInDoubt = stored !== undefined && checks?.verdicts.some(({ outcome }) => outcome === "inconclusive");
  if (!checks || isInDoubt || (run.outage && (stored !== undefined || hasFailed))) {
    return { notes: hasNew ? [keepAside(trial, cassetteOf(execution, calls, run))] : [] };
  }

  const isUnchanged = !hasNew && run.unused.length === 0 && (hasFailed || checks.unused.length === 0);
  if (stored ? isUnchanged && trial.rules.billed.replay : trial.log && calls.length === 0) return { notes: [] };
  // Another file's case of the same id may have been recorded while this one ran.
  if (!stored) loadCassette(trial);

  let saved = { cassette: cassetteOf(execution, calls, run), notes: [] as string[] };
  if (trial.options.checkReplay ?? trial.settings.checkReplay) {
    // The recording was paid for, so it is on disk before anything else can go wrong.
    const kept = keepAside(trial, saved.cassette);
    saved = await checkReplay({
      execution,
      run,
      cassette: saved.cassette,
      judges: lostJudge ? [] : checks.judges,
      kept,
    });
  }
  writeAtomic(trial.cassettePath, saved.cassette.text, trial.settings.outputDir);
  rmSync(keptPath(trial), { force: true });
  return saved;
}

/** Writes a recording where it replaces nothing, and gives the sentence that says so. */
function keepAside(trial: Trial, cassette: Cassette): string {
  writeAtomic(keptPath(trial), cassette.text);
  return `The recording is kept in ${trial.shown(keptPath(trial))}, and ${trial.shown(trial.cassettePath)} is unchanged.`;
}

function keptPath({ settings, cassettePath }: Trial): string {
  return join(settings.outputDir, "kept", basename(cassettePath));
}
