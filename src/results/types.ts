import type { Change } from "../cassette/changes/types.ts";
import type { Behaviour, Status, TrialResult } from "../executor/types.ts";
import type { Mode } from "../shared/modes.ts";
import type { FailureClass } from "../shared/errors.ts";
import type { VerificationLevel } from "../verify/types.ts";
import type { Factors } from "./attribution/factors.ts";

/** Four digests that say what a result depended on. */
export interface Fingerprint {
  model: string;
  sample: string;
  harness: string;
  environment: string;
}

/** How a case stands against its baseline. */
export interface BaselineComparison {
  state: "new" | "same" | "changed" | "regression" | "improvement";
  /** The baseline was written or replaced by this run. */
  accepted: boolean;
  /** One line for each thing that differs. */
  differences: string[];
  /** What moved, in words: `tools.ts changed, model output held fixed; also Node 20 → 24`, or `unknown`. */
  attribution?: string;
  /** The parts of the fingerprint that differ from the baseline's. */
  moved?: (keyof Fingerprint)[];
  /** Why the two results may not be comparable. */
  caveats?: string[];
  /** What the baseline holds for each trial, when something differs. */
  before?: (Behaviour | undefined)[];
}

/**
 * One case, or one variant of a case, over all its trials.
 *
 * @example
 * const failed: CaseResult[] = (await runBenchmark()).cases.filter(({ status }) => status === "failed");
 */
export interface CaseResult {
  id: string;
  variant?: string;
  harness?: string;
  /** Relative to the project root. */
  file: string;
  description?: string;
  tags: string[];
  status: Status;
  failureClass: FailureClass | null;
  /** Why the case did not pass, or why it was skipped. */
  message?: string;
  /** The line of `file` that defines the case. */
  line?: number;
  verificationLevel: VerificationLevel;
  /** The mean over the trials that have a score. */
  score?: number;
  /** The same for each scorer, by name. */
  scores?: Record<string, number>;
  /** Missing when a price or a token count is unknown. */
  costUsd?: number;
  /** Only its baseline fails the case, so it is a pass in rates and comparisons. */
  checksPassed?: true;
  /** It failed in a `test.fails`, so it leaves the run green. */
  expectedToFail?: true;
  /** Passed only on retry. */
  flaky: boolean;
  trials: TrialResult[];
  /** With several trials, how many must pass. */
  trialsNeeded?: number;
  /** Whether the case and each trial passed in the baseline. Missing when the result is the same. */
  passedBefore?: { case: boolean; trials: boolean[] };
  fingerprint?: Fingerprint;
  /** What the fingerprint is made from, one source or setting at a time. */
  factors?: Factors;
  baseline?: BaselineComparison;
}

/**
 * An estimate with its 95% interval, and the number of cases that it rests on.
 *
 * @example
 * const passRate: Estimate | undefined = (await runBenchmark()).summary.passRate;
 */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  cases: number;
}

/**
 * A run's counts, rates, changes and exit code.
 *
 * @example
 * const { regressions, exitCode }: Summary = (await runBenchmark()).summary;
 */
export interface Summary {
  passed: number;
  failed: number;
  errored: number;
  skipped: number;
  flaky: number;
  /** How many cases ran on replies that were recorded before an accepted change. */
  stale: number;
  /** Every difference from the recordings that is not accepted, each with the names of its cases. */
  changes: (Change & { cases: string[] })[];
  regressions: number;
  improvements: number;
  /** The tokens that providers reported, also for calls outside the cases' runs. */
  tokensSpent: number;
  /** The billed calls whose token counts did not come, or not in full. With any, `tokensSpent` is a lower bound. */
  uncountedCalls?: number;
  /** The trials with traffic that could not be seen. With any, what was spent is unknown, and `tokensSpent` is what was seen. */
  unseenTrials?: number;
  tokensSaved: number;
  /** Index 0 is k = 1. */
  passAtK: number[];
  passHatK: number[];
  /** The number of cases behind each k. */
  casesAtK: number[];
  /** Missing when no case could be scored. */
  passRate?: Estimate;
  score?: Estimate;
  /** Each scorer's mean, by name. */
  scores?: Record<string, Estimate>;
  failureClasses: Partial<Record<FailureClass, number>>;
  verificationLevels: Partial<Record<VerificationLevel, number>>;
  /** Present when cases have named variants. */
  variants?: ({ name: string; dominance?: number; tokens: number } & Pick<Summary, "passRate" | "score" | "scores">)[];
  /** Failures that belong to no case, such as a file that did not load. */
  errors: { file?: string; failureClass: FailureClass; message: string }[];
  /** Cases that the baseline holds and that no longer exist. */
  missing: string[];
  /** The cassettes of cases that seem to have been renamed, relative to the project root. */
  moves?: { from: string; to: string }[];
  warnings: string[];
  mode: Mode;
  /** The Vitest project's name. */
  project?: string;
  /** The named baseline that the run was compared with. */
  baseline?: string;
  exitCode: number;
}

/**
 * The result of a run: its summary, and every case.
 *
 * @example
 * const { summary, cases }: Report = await runBenchmark();
 */
export interface Report {
  summary: Summary;
  cases: CaseResult[];
}
