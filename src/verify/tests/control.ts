import { type CopyJob, type RunOnCopy, runOnCopy } from "../run-on-copy.ts";
import { withoutFailFast } from "./command.ts";
import type { Control } from "./missing-tests.ts";
import { isTestFile, testFilesIn } from "./test-files.ts";

/** The template's code may hang, so its run gets only this long, plus a multiple of the time that the agent's took. */
const GRACE_SEC = 5;
const SLOWER = 3;

/** Runs the command on the template, to learn which tests there were before the agent began. */
export async function runControl(
  { template, workspace }: { template: string; workspace: string },
  job: CopyJob,
  tookSec: number,
): Promise<Control> {
  const timeoutSec = Math.min(job.timeoutSec, GRACE_SEC + SLOWER * tookSec);
  const control = { ...job, command: withoutFailFast(job.command), timeoutSec };
  const first = await runOnCopy(template, control);
  const { testFiles } = first;
  if (countsAll(first)) return { testFiles, runs: [first] };

  // Tests of code that is still to be written do not load in the template. They are counted on the agent's code.
  const now = testFilesIn(workspace);
  const restore = new Map(
    [...testFilesIn(template)].filter(([path, text]) => isTestFile(path) && now.get(path) !== text),
  );
  if (restore.size === 0) return { testFiles, runs: [first] };
  return { testFiles, runs: [first, await runOnCopy(workspace, { ...control, restore })] };
}

function countsAll({ reports, exitCode }: RunOnCopy): boolean {
  if (reports.length === 0) return exitCode === 0;
  return exitCode !== undefined && reports.every(({ hasBrokenFile, endedEarly }) => !hasBrokenFile && !endedEarly);
}
