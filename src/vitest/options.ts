import type { TestProjectInlineConfiguration, ViteUserConfig } from "vitest/config";
import type { Tolerances } from "../results/baselines/differences.ts";
import type { Price } from "../trajectory/types.ts";
import type { VerificationLevel } from "../verify/types.ts";

/** What `agentEvals` takes. Paths are relative to the project root. */
export interface AgentEvalsOptions {
  /** The project's name. Default `agent-evals`. */
  name?: string;
  /** Default: the root of the Vitest configuration. */
  root?: string;
  /** Globs of the case files. Default: every `*.bench-case.{ts,yaml,yml}`. */
  include?: string[];
  /** Globs to leave out, in addition to `node_modules` and `.git`. */
  exclude?: string[];
  /** Runs each case file in a worker of its own, which is far slower. Default `false`. */
  isolate?: boolean;
  /** How often a failed case is run again. A pass on retry is flaky. Default 0. */
  retry?: number;
  /** Default `cassettes`. */
  cassettesDir?: string;
  /** Where the reports go. Default `.retread`. */
  outputDir?: string;
  /** Feeds each trial's `seed` and the bootstrap. Default 0. */
  seed?: number;
  /** Whether a new recording is replayed once, to learn its volatile values. Default `true`. */
  checkReplay?: boolean;
  /** How often a trial starts again after a provider error. Default 2. */
  providerRetries?: number;
  /** Hosts that are passed through and not recorded: `host`, `host:port` or `*.domain`. */
  allowHosts?: string[];
  /** Hosts that are answered locally and not stored, in addition to the common tracing and telemetry hosts. */
  ignoreHosts?: string[];
  /** Globs of workspace files that are never compared. */
  ignore?: string[];
  /** US dollars per million tokens, by model name. */
  prices?: Record<string, Price>;
  /** Refuses a verdict that rests on weaker evidence. */
  minVerification?: VerificationLevel;
  /** With `regressions`, a case that fails as it did in its baseline leaves the run green. Default `all`. */
  gate?: "all" | "regressions";
  /** How far a measure may move before it is listed, in a live run or against a named baseline. */
  tolerances?: Partial<Tolerances>;
  /** The most live model calls at one time, over all workers. */
  maxConcurrency?: number;
  /** Stops a paid run once it has spent this many tokens. */
  maxTokens?: number;
  /** Stops a paid run once it has spent this many US dollars. */
  maxCostUsd?: number;
  /** Vitest's options for the project, such as `setupFiles`, `env` or `pool`. */
  test?: TestProjectInlineConfiguration["test"];
  /** Vite's options for the project, such as `resolve.alias` or `plugins`. It inherits none from the root. */
  vite?: Omit<ViteUserConfig, "test">;
}
