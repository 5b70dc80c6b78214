import { relative, sep } from "node:path";
import { redact } from "../cassette/redact.ts";
import type { ClosedTrial, TrialResult } from "../executor/types.ts";
import { exitCodeOf } from "../results/exit-code.ts";
import { fingerprintOf } from "../results/fingerprint.ts";
import type { CaseResult } from "../results/types.ts";
import { messageOf, RetreadError } from "../shared/errors.ts";
import { LEVELS } from "../verify/levels.ts";
import { harnessDigest } from "./harness-digest.ts";
import type { PlannedCase, TestHost } from "./types.ts";

/** A result, and what to show in the test runner when it is not a pass. */
export interface Concluded {
  result: CaseResult;
  errors: unknown[];
  /** The checks passed, and only the baseline fails the case. */
  isObjected?: boolean;
}

export type Identity = Pick<CaseResult, "id" | "variant" | "harness" | "description" | "tags">;

export function relativePath(root: string, file: string): string {
  return relative(root, file).replaceAll(sep, "/");
}

export function identityOf({ id, variant, options, description, tags }: PlannedCase): Identity {
  return { id, variant, harness: options.harness?.name, description: description && redact(description), tags };
}

/** The result of a case that did not run. `file` is relative to the project root. */
export function skippedResult(identity: Identity, file: string, message?: string): CaseResult {
  const { id, variant, harness, description, tags } = identity;
  const verdict = { status: "skipped", failureClass: null, message, verificationLevel: "none", flaky: false } as const;
  return { id, variant, harness, file, description, tags, ...verdict, trials: [] };
}

/** The result of a case that could not be started. */
export function erroredResult(identity: Identity, file: string, error: unknown): CaseResult {
  const failureClass = error instanceof RetreadError ? error.failureClass : "harness-crash";
  return { ...skippedResult(identity, file, redact(messageOf(error))), status: "errored", failureClass };
}

/** Adds a case's trials up. A trial that has no score decides the case, whatever the pass rate. */
export function concludeCase(planned: PlannedCase, closed: ClosedTrial[], host: TestHost): Concluded {
  const { root, seed } = host.plan.settings;
  const trials = closed.map(({ result }) => result);
  const scored = trials.filter(({ score }) => score !== undefined);
  const failures = closed
    .filter(({ result }) => result.status !== "passed")
    .sort((a, b) => rank(b.result) - rank(a.result));
  const passes = trials.length - failures.length;
  // The margin keeps 7 of 25 at a rate of 0.28, which floating point puts just above 7.
  const needed = Math.ceil(planned.minPassRate * planned.trials - 1e-9);
  const worst = scored.length < trials.length || passes < needed ? failures[0] : undefined;
  const observed = trials.map((trial) => trial.observed);
  const models = [...new Set(observed.flatMap((seen) => seen.models))].sort();

  const result: CaseResult = {
    ...skippedResult(identityOf(planned), relativePath(root, host.file), worst?.result.message),
    status: worst?.result.status ?? "passed",
    failureClass: worst?.result.failureClass ?? null,
    verificationLevel: LEVELS.findLast((level) => scored.some((trial) => trial.verificationLevel === level)) ?? "none",
    score: scored.length > 0 ? scored.reduce((sum, { score }) => sum + score!, 0) / scored.length : undefined,
    flaky: !worst && (host.isRetry || trials.some(({ providerRetries }) => providerRetries > 0)),
    trials,
    fingerprint: fingerprintOf(observed, harnessDigest(planned, host, models), seed),
  };
  if (!worst) return { result, errors: [] };
  if (planned.trials === 1) return { result, errors: [worst.error] };
  const tally = `${passes} of ${planned.trials} trials passed, and ${needed} must. Trial ${worst.result.trial} did not`;
  result.message = `${tally}: ${worst.result.message}`;
  return { result, errors: [new RetreadError(result.failureClass!, `${tally}:`), worst.error] };
}

/** Follows the precedence of the exit codes, and puts a divergence before a failure that has a score. */
function rank({ status, failureClass, score }: TrialResult): number {
  if (failureClass && exitCodeOf(failureClass) === 2) return 3;
  return status === "errored" ? 2 : Number(score === undefined);
}
