import type { Bill } from "../trajectory/types.ts";
import type { AskedStep } from "./ask-step.ts";

/** A replay that goes on past changes, and notes how each trial stands to its recording. */
export interface Survey {
  /** Runs the cases' checks too, so that judges' calls are seen. */
  withChecks?: boolean;
  /** The keys of the steps to send to the live model. */
  sample?: string[];
  model?: string;
}

export interface SurveyedStep {
  /** Names the step in every run of the same recording. */
  key: string;
  /** Equal for two cases that share a recording, where they send the same request at the same step of it. */
  question: string;
  /** Counts from 1. */
  step: number;
  /** The request differs from the recorded one, in a way that is accepted or not. */
  isChanged: boolean;
  /** Present for a step of the sample. */
  asked?: AskedStep;
}

export interface SurveyedTrial {
  id: string;
  variant?: string;
  trial: number;
  /** The case whose recording this one replays or, if `hasOwnCassette`, has branched from. */
  recordedCase?: string;
  hasOwnCassette: boolean;
  /** The case file, absolute, and the name of the test in it. */
  file: string;
  test: string;
  state: "current" | "stale" | "changed" | "unrecorded";
  /** Why the replay did not reach its end. */
  problem?: string;
  /** A script or a log gave the replies. */
  isStandIn: boolean;
  /** What the recording paid from its first changed call on, and from its first changed or stale one. */
  bills: { changed: Bill[]; withStale: Bill[] };
  steps: SurveyedStep[];
}
