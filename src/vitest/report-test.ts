import type { RunnerTestCase } from "vitest";
import { DivergenceError } from "../cassette/match/explain.ts";
import { type CaseOutcome, relativePath, skippedResult } from "../cases/case-result.ts";
import type { TestHost } from "../cases/types.ts";
import { isExcused, isJudgedFailure } from "../results/exit-code.ts";
import type { CaseResult } from "../results/types.ts";
import { holdWholeDiffsOnce } from "../results/whole-diffs.ts";
import { RetreadError } from "../shared/errors.ts";
import { shorten } from "../shared/text.ts";
import { isSkipOrCancel, stopRetrying } from "./vitest-internals.ts";

interface EndedTest {
  outcomes: CaseOutcome[];
  /** Why the test's own body failed, if it did. */
  ownError: unknown;
  thrown: unknown[];
}

/** Hands the results of a test's cases to the main process, and throws what Vitest should show. */
export function reportTest(test: RunnerTestCase, host: TestHost, { outcomes, ownError, thrown }: EndedTest): void {
  const { settings, baseline, paid } = host.plan;
  const stop = thrown.find(isSkipOrCancel);
  const results = stop ? skipped(test, host, outcomes, stop) : outcomes.map(({ result }) => result);
  carryOverSpending(test.meta.retreadResults ?? [], results);
  holdWholeDiffsOnce(results, (digest) => host.once(`diff\0${digest}`, () => test.id) === test.id);
  test.meta.retreadResults = results;
  const watched = new Set(outcomes.flatMap((outcome) => outcome.watched ?? []));
  if (watched.size > 0) test.meta.retreadWatched = [...watched];
  if (stop) throw stop;

  const failed = results.filter(({ status }) => status !== "passed");
  const isOwnCounted = ownError === undefined || (failed.length > 0 && !test.meta.retreadCase);
  if (test.fails) expectFailure(test, failed);
  else if (
    isOwnCounted &&
    failed.length > 0 &&
    failed.every((result) => isExcused(result, { gate: settings.gate, baseline }))
  ) {
    test.context.skip(`Fails, and is no worse than its baseline: ${shorten(firstLine(failed[0]!), 100)}`);
  }
  // A new recording nearly always differs from the old baseline, and paying for another would not help.
  if (paid && outcomes.some(({ failsOnlyItsBaseline }) => failsOnlyItsBaseline)) stopRetrying(test);
  const errors = new Set([...outcomes.flatMap((each) => each.errors), ...(isOwnCounted ? [] : [ownError])]);
  const all = [...errors].flatMap((error) => (error instanceof AggregateError ? (error.errors as unknown[]) : [error]));
  const listed = new Set(
    results.flatMap(({ trials }) => trials.flatMap(({ changes = [] }) => changes.map(({ id }) => id))),
  );
  const shown = all.map((error) => inOneLine(error, listed));
  for (const error of shown) pointAtTest(error, test);
  if (shown.length > 0) throw shown.length === 1 ? shown[0] : new AggregateError(shown);
}

/** `test.fails` covers a failed check. Any other failure would otherwise pass for the one that is expected. */
function expectFailure(test: RunnerTestCase, failed: CaseResult[]): void {
  test.fails = failed.every((result) => isJudgedFailure(result) && !result.checksPassed);
  if (!test.fails) return;
  for (const result of failed)
    Object.assign(result, { expectedToFail: true, message: `As expected: ${result.message}` });
}

/** The run's summary shows each change once, so a case only points there. report.json keeps the whole message. */
function inOneLine(error: unknown, listed: Set<string>): unknown {
  const changes = error instanceof DivergenceError ? error.changes.filter(({ id }) => listed.has(id)) : [];
  if (changes.length === 0) return error;
  const named = changes.map(({ id, where }) => `${id} (${where})`).join(", ");
  const noun = changes.length === 1 ? "change" : "changes";
  return new RetreadError("divergence", `${firstLine(error as Error)} See ${noun} ${named} in Retread's summary.`);
}

function skipped(test: RunnerTestCase, host: TestHost, outcomes: CaseOutcome[], stop: unknown): CaseResult[] {
  const { note, message } = stop as { note?: string; message: string };
  const listing = test.meta.retreadCase;
  const file = relativePath(host.plan.settings.root, host.file);
  const cases = listing ? [listing] : outcomes.map(({ result }) => result);
  return cases.map((identity) => skippedResult(identity, file, note ?? message));
}

/** A retry replaces the earlier attempt's results, whose tokens were spent all the same. */
function carryOverSpending(earlier: CaseResult[], results: CaseResult[]): void {
  const first = results[0]?.trials[0];
  if (first) for (const trial of earlier.flatMap(({ trials }) => trials)) first.tokensSpent += trial.tokensSpent;
}

function firstLine({ message = "" }: { message?: string }): string {
  return message.split("\n", 1)[0]!;
}

/** Retread's own frames tell the reader nothing: the code frame should show the case. */
function pointAtTest(error: unknown, { file, location }: RunnerTestCase): void {
  if (!(error instanceof RetreadError) || !location || error.stack?.includes(`${file.filepath}:`)) return;
  error.stack = `${error.name}: ${error.message}\n    at ${file.filepath}:${location.line}:${location.column}`;
}
