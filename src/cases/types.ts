import type { Spending } from "../executor/types.ts";
import type { RunOptions } from "../executor/options.ts";
import type { SetupHost } from "../executor/setup/host.ts";
import type { RunSettings } from "../executor/settings.ts";
import type { CaseClock } from "../clock/case-clock.ts";
import type { AnyHarness } from "../harness/types.ts";
import type { Survey } from "../probe/types.ts";
import type { Trajectory } from "../trajectory/types.ts";
import type { Collected } from "../verify/collect-results.ts";
import type { CaseOptions } from "./schema.ts";

/**
 * What a case's check is given for one trial.
 *
 * @example
 * const check = ({ trajectory }: CheckContext) => expect(trajectory).toRespondWith("shipped");
 */
export interface CheckContext<Result = unknown> {
  trajectory: Trajectory;
  /** Counts from 0. */
  trial: number;
  /** The variant's name, when the case has a table of harnesses. */
  variant?: string;
  /** What the case's scorers gave this trial, by name. */
  scores: Record<string, number>;
  /** Needs the `programmaticCollect` option. */
  readonly collected: Collected<Result>;
}

/**
 * Runs once per trial. It fails the trial by throwing, as `expect` and `verify` do.
 *
 * @example
 * const check: Check = ({ trajectory }) => expect(trajectory).toCallTool("refund");
 */
export type Check<Result = unknown> = (context: CheckContext<Result>) => unknown;

/**
 * Runs harnesses for a test. Each run has its own workspace, cassette and baseline entry.
 *
 * @example
 * const greet = (executor: Executor) => executor.run({ harness, prompt: "Hello" });
 */
export interface Executor {
  /** The run's id is the test's name, and for later runs in the same test `name #2`, `name #3` and so on. */
  run(options: RunOptions): Promise<Trajectory>;
}

/** One case, or one variant of a case, ready to run. */
export interface CaseDefinition extends Pick<
  CaseOptions,
  "description" | "recordingOf" | "programmaticCollect" | "expected" | "scorers" | "thresholds"
> {
  id: string;
  variant?: string;
  /** For a case with faults: the other case whose recording it replays. */
  recordedCase?: string;
  tags: string[];
  trials: number;
  minPassRate: number;
  /** Missing when the case follows the run's mode. */
  mode?: "replay" | "live";
  options: RunOptions;
  check?: Check;
}

/** What holds for every case of one run. Plain JSON, so that it can travel to a worker. */
export interface RunPlan {
  /** Unique to the run. */
  id: string;
  /** The folder in which copies of large templates wait for their next case. */
  spares?: string;
  settings: RunSettings;
  /** The named baseline that the run is compared with. */
  baseline?: string;
  /** Present in paid modes. A survey keeps no journal, so the last recording can still be resumed. */
  paid?: { ledger: string; journal?: string; setups: SetupHost["paid"] };
  /** The files are only loaded, to check their cases before a paid run. */
  isCheckingFirst?: true;
  resume: boolean;
  selection: Selection;
  /** Times each case's harness under replay, for about this long. */
  bench?: { timeMs: number };
  survey?: Survey;
}

/** Which cases run, beside Vitest's own filters. */
export interface Selection {
  ids?: string[];
  tags?: string[];
  shard?: { index: number; count: number };
  /** The names of the tests to run, by case file. A file that is not listed runs whole. */
  only?: Record<string, string[]>;
  /** No case runs, because one is known to be invalid. */
  none?: boolean;
}

/** The source files that a harness is made of. */
export interface HarnessSources {
  files: string[];
  /** The folders of the packages that those files import. */
  packages: string[];
  /** The harness is defined in the case file itself. */
  inline: boolean;
  /** Its `run` is written in the project, and not in a package. */
  isOwnCode: boolean;
}

/** What is known of one attempt at one test. */
export interface TestFacts {
  plan: RunPlan;
  update: "all" | "new" | "none";
  /** The case file, absolute. */
  file: string;
  name: string;
  /** Tells apart two tests of one name. */
  testId: string;
  tags: string[];
  /** A command that runs just this test. */
  command: string;
  isRetry: boolean;
}

/** What a case needs from the test runner. */
export interface TestHost extends TestFacts {
  signal: AbortSignal;
  spending?: Spending;
  announce: (message: string) => void;
  onSecret: (secret: string | RegExp) => void;
  /** The values that the configuration and the global set-up provide. */
  provided: object;
  /** Gives the rest of the test a run's clock. */
  useClock(clock: CaseClock): void;
  sourcesOf(harness: AnyHarness): HarnessSources;
  /** Takes out of the test the failures that were noted without a throw, as by `expect.soft`. */
  takeSoftErrors(): unknown[];
  /** Computes a value once for each key, in this worker and run. */
  once<T>(key: string, compute: () => T): T;
}
