import { rmSync } from "node:fs";
import { openTrial } from "../executor/trial.ts";
import type { ClosedTrial, Trial, TrialSpec } from "../executor/types.ts";
import { environmentDigest } from "../results/fingerprint.ts";
import type { Timing } from "../results/time-trial.ts";
import { digest } from "../shared/digest.ts";
import { configError, messageOf, RetreadError } from "../shared/errors.ts";
import { readText } from "../shared/files.ts";
import type { Trajectory } from "../trajectory/types.ts";
import type { Collected } from "../verify/collect-results.ts";
import { harnessDigest, textOf } from "./harness-digest.ts";
import type { PlannedCase, TestHost } from "./types.ts";

/** Runs a case's trials one after another, each with its checks. */
export async function runTrials(planned: PlannedCase, host: TestHost): Promise<ClosedTrial[]> {
  const closed: ClosedTrial[] = [];
  for (let index = 0; index < planned.trials; index++) {
    closed.push(await runTrial(planned, index, host));
    if (closed[index]!.result.failureClass === "bad-configuration") break;
    host.signal.throwIfAborted();
  }
  return closed;
}

/** Times a case's harness by replaying its first trial over and over. */
export async function timeCase(planned: PlannedCase, host: TestHost, limit: { timeMs: number }): Promise<Timing> {
  const { timeTrial } = await import("../results/time-trial.ts");
  return timeTrial(async () => {
    const { result, error, harnessMs } = await runTrial(planned, 0, host);
    if (result.keptWorkspace) rmSync(result.keptWorkspace, { recursive: true, force: true });
    if (result.score === undefined || harnessMs === undefined) throw error;
    return harnessMs;
  }, limit);
}

async function runTrial(
  planned: PlannedCase,
  index: number,
  host: TestHost,
): Promise<ClosedTrial & { harnessMs?: number }> {
  const trial = await startTrial(planned, index, host, true);
  let harnessMs: number | undefined;
  let checkError: unknown;
  try {
    const trajectory = await trial.run();
    harnessMs = trajectory.harnessMs;
    await trial.check(() => runChecks(planned, trajectory, index, host));
  } catch (error) {
    checkError = asError(error);
  }
  return { ...(await trial.close(checkError)), harnessMs };
}

/** A thrown `undefined` must not read as "nothing was thrown". */
export function asError(thrown: unknown): unknown {
  return thrown || new Error(`The test threw ${String(thrown)}.`);
}

/**
 * Opens a trial, which in a paid mode enters the journal when it closes. With `canSkip`, a trial that the interrupted
 * run had finished gives its result again and runs nothing.
 */
export async function startTrial(
  planned: PlannedCase,
  index: number,
  host: TestHost,
  canSkip: boolean,
): Promise<Trial> {
  const { id, variant, recordingOf, options } = planned;
  const { file, signal, spending, command, plan } = host;
  const spec: TrialSpec = {
    id,
    variant,
    recordingOf,
    options,
    file,
    signal,
    spending,
    command,
    trial: index,
    settings: plan.settings,
    announce: (message) => host.announce(message),
  };
  if (!plan.paid) return openTrial(spec);

  const { journalEntry } = await import("../results/journal.ts");
  const resume = plan.resume && !host.isRetry;
  const entry = journalEntry(spec, { run: plan.paid.journal, resume, key: resumeKey(planned, host) });
  if (entry.finished && canSkip) return finishedTrial({ result: entry.finished });
  const trial = openTrial({ ...spec, settings: { ...spec.settings, mode: entry.mode } });
  return {
    run: () => trial.run(),
    check: (checks) => trial.check(checks),
    async close(checkError) {
      const closed = await trial.close(checkError);
      entry.finish(closed.result);
      return closed;
    },
  };
}

async function runChecks(planned: PlannedCase, trajectory: Trajectory, trial: number, host: TestHost): Promise<void> {
  const { programmaticCollect: option, variant } = planned;
  const collected =
    option === undefined
      ? undefined
      : (await import("../verify/programmatic-collect.ts")).programmaticCollect(trajectory, option);
  const context = {
    trajectory,
    trial,
    variant,
    get collected(): Collected {
      if (collected) return collected;
      throw configError(
        `The check of "${planned.id}" reads \`collected\`, which needs the programmaticCollect option.`,
      );
    },
  };
  const errors: unknown[] = [];
  try {
    await planned.check?.(context);
  } catch (error) {
    errors.push(asError(error));
  }
  const failure = asOne([...host.takeSoftErrors(), ...errors]);
  if (failure) throw failure;
}

/** Several failures as one. One of a known class stands alone, so that failed assertions do not hide it. */
export function asOne(errors: unknown[]): unknown {
  if (errors.length <= 1) return errors[0];
  const known = errors.find((error) => error instanceof RetreadError);
  return known ?? new AggregateError(errors, errors.map(messageOf).join("\n"));
}

function resumeKey(planned: PlannedCase, host: TestHost): string {
  const { harness: _digestedApart, handlers: _inTheCaseFile, ...options } = planned.options;
  const caseFile = host.once(`text\0${host.file}`, () => digest(readText(host.file)));
  const known = [harnessDigest(planned, host, []), caseFile, textOf(options)];
  return digest([...known, environmentDigest(host.plan.settings.seed)].join());
}

function finishedTrial({ result }: ClosedTrial): Trial {
  const error = result.failureClass && new RetreadError(result.failureClass, result.message ?? "");
  const alreadyDone = (): Promise<never> => Promise.reject(new Error("The interrupted run finished this trial."));
  return { run: alreadyDone, check: alreadyDone, close: () => Promise.resolve({ result, error }) };
}
