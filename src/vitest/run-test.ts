import type { RunnerTestCase } from "vitest";
import { Attempt } from "../cases/attempt.ts";
import { type Concluded, relativePath, skippedResult } from "../cases/case-result.ts";
import { asError, asOne } from "../cases/run-case.ts";
import type { Executor, TestHost } from "../cases/types.ts";
import { withNetwork } from "../network/context.ts";
import { guardOutside } from "../network/outside.ts";
import { isExcused } from "../results/exit-code.ts";
import type { CaseResult } from "../results/types.ts";
import { configError, RetreadError } from "../shared/errors.ts";
import { shorten } from "../shared/text.ts";
import { hostOf } from "./test-host.ts";
import type { Worker } from "./worker.ts";

const attempts = new WeakMap<RunnerTestCase, Attempt>();

export function attemptOf(test: RunnerTestCase): Attempt {
  const attempt = attempts.get(test);
  if (!attempt) throw configError("executor.run works only while its test's body runs, not in a hook or afterwards.");
  return attempt;
}

export function executorOf(test: RunnerTestCase): Executor {
  return { run: async (options) => attemptOf(test).run(options) };
}

export function refusalError(refusals: string[]): RetreadError {
  return configError([...new Set(refusals)].join("\n"));
}

/** One attempt at a test: its body, then the results of the cases that it ran. Throws what Vitest should show. */
export async function runTest(test: RunnerTestCase, worker: Worker): Promise<void> {
  const host = await hostOf(test, worker);
  const attempt = new Attempt(host);
  const outside = guardOutside(worker.plan.settings);
  const thrown: unknown[] = [];
  attempts.set(test, attempt);
  try {
    await withNetwork(outside.network, worker.vitest.TestRunner.getTestFn(test));
  } catch (error) {
    thrown.push(asError(error));
  }
  attempts.delete(test);

  const stop = thrown.find(isSkipOrCancel);
  const refused = outside.refusals.length > 0 ? [refusalError(outside.refusals)] : [];
  const own = asOne([...refused, ...host.takeSoftErrors(), ...thrown]);
  const concluded = await attempt.finish(own);
  const results = stop ? skipped(test, host, concluded, stop) : concluded.map(({ result }) => result);
  carryOverSpending(test.meta.retreadResults ?? [], results);
  test.meta.retreadResults = results;
  if (attempt.watched.size > 0) test.meta.retreadWatched = [...attempt.watched];
  if (stop) throw stop;

  const failed = results.filter(({ status }) => status !== "passed");
  const isOwnCounted = own === undefined || (failed.length > 0 && !test.meta.retreadCase);
  if (
    isOwnCounted &&
    failed.length > 0 &&
    failed.every((result) => isExcused(result, { ...worker.plan, ...worker.plan.settings }))
  ) {
    test.context.skip(`Fails, and is no worse than its baseline: ${shorten(firstLine(failed[0]!), 100)}`);
  }
  // A new recording nearly always differs from the old baseline, and paying for another would not help.
  if (worker.plan.paid && concluded.some(({ isObjected }) => isObjected)) test.retry = { condition: /(?!)/ };
  const errors = new Set([...concluded.flatMap((each) => each.errors), ...(isOwnCounted ? [] : [own])]);
  const shown = [...errors].flatMap((error) =>
    error instanceof AggregateError ? (error.errors as unknown[]) : [error],
  );
  for (const error of shown) pointAtTest(error, test);
  if (shown.length > 0) throw shown.length === 1 ? shown[0] : new AggregateError(shown);
}

function isSkipOrCancel(error: unknown): boolean {
  const { code, name } = error as { code?: unknown; name?: unknown };
  return code === "VITEST_PENDING" || name === "TestRunAbortError";
}

function skipped(test: RunnerTestCase, host: TestHost, concluded: Concluded[], stop: unknown): CaseResult[] {
  const { note, message } = stop as { note?: string; message: string };
  const listing = test.meta.retreadCase;
  const file = relativePath(host.plan.settings.root, host.file);
  const cases = listing ? [listing] : concluded.map(({ result }) => result);
  return cases.map((identity) => skippedResult(identity, file, note ?? message));
}

/** A retry replaces the earlier attempt's results, whose tokens were spent all the same. */
function carryOverSpending(earlier: CaseResult[], results: CaseResult[]): void {
  const first = results[0]?.trials[0];
  if (first) for (const trial of earlier.flatMap(({ trials }) => trials)) first.tokensSpent += trial.tokensSpent;
}

function firstLine({ message = "" }: CaseResult): string {
  return message.split("\n", 1)[0]!;
}

/** Retread's own frames tell the reader nothing: the code frame should show the case. */
function pointAtTest(error: unknown, { file, location }: RunnerTestCase): void {
  if (!(error instanceof RetreadError) || !location || error.stack?.includes(`${file.filepath}:`)) return;
  error.stack = `${error.name}: ${error.message}\n    at ${file.filepath}:${location.line}:${location.column}`;
}
