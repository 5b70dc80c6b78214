import type {} from "vitest";
import type { Mode, RunSettings } from "../executor/types.ts";
import type { Report } from "../results/types.ts";

/** What the CLI and the SDK ask of one run, as `provide.retreadRequest`. It outranks the environment and the options. */
export interface RunRequest {
  mode?: Mode;
  /** Case ids, in which `*` stands for any text. */
  ids?: string[];
  /** A case needs one of these tags, and none of those that start with `!`. */
  tags?: string[];
  baseline?: string;
  resume?: boolean;
  gate?: "all" | "regressions";
  maxConcurrency?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  /** Leaves out the terminal summary and the progress lines. */
  quiet?: boolean;
}

/** A reporter that wants the run's report. */
export interface ReportListener {
  onRetreadReport?(report: Report): void;
}

/** What is known of a `benchCase` test once it is collected, as `meta.retreadCase`. */
export interface CaseListing {
  id: string;
  variant?: string;
  harness?: string;
  description?: string;
  tags: string[];
  trials: number;
  live: boolean;
  /** Absolute. Empty for an ablation, which has no recording of its own. */
  cassettes: string[];
  /** False when a filter or the shard leaves the case out. */
  selected: boolean;
  /** Why the case is invalid. */
  problem?: string;
}

declare module "vitest" {
  interface ProvidedContext {
    retreadRequest?: RunRequest;
    /** In a project that `agentEvals()` made. */
    retreadSettings?: RunSettings;
  }
  interface TaskMeta {
    retreadCase?: CaseListing;
  }
}
