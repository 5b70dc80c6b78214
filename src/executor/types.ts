import type { Charged } from "../trajectory/prices.ts";
import type { FoundChange } from "../cassette/changes/types.ts";
import type { OutputDifference } from "../network/channels/command/types.ts";
import type { Divergence } from "../cassette/match/explain.ts";
import type { CaseClock } from "../clock/case-clock.ts";
import type { RunFacts } from "../harness/runtime.ts";
import type { Routing, Spending } from "../network/recorder/types.ts";
import type { RequestHead } from "../protocols/types.ts";
import type { Factors } from "../results/attribution/factors.ts";
import type { FailureClass } from "../shared/errors.ts";
import type { JsonObject } from "../shared/json.ts";
import type { Mode, ModeRules } from "../shared/modes.ts";
import type { Agent, FileChange, Step, Trajectory, Usage, UserRecord } from "../trajectory/types.ts";
import type { Verdict, VerificationLevel } from "../verify/types.ts";
import type { RunOptions } from "./options.ts";
import type { RunSettings } from "./settings.ts";

export type { Divergence, Spending };

export interface TrialSpec {
  id: string;
  /** The case file, absolute. */
  file: string;
  /** It is work that cases share, and no case. */
  isSetup?: true;
  /** In place of those of the mode. */
  rules?: ModeRules;
  variant?: string;
  /** For an ablation: the variant whose recording this trial replays. */
  recordingOf?: string;
  /** For a case with faults: the other case whose recording it replays. */
  recordedCase?: string;
  trial: number;
  /** The same for all trials of one run. */
  runId?: string;
  /** Other trials of the run may reach a provider, whatever this one does. */
  isInPaidRun?: boolean;
  options: RunOptions;
  /** The run's, with the mode that holds for this trial. */
  settings: RunSettings;
  spending?: Spending;
  watch?: Routing["watch"];
  /** Go on from the recording that an earlier run kept aside, as `heal` does unasked. */
  resume?: boolean;
  /** The case and its harness are as they were in that run, so ids and times that differ from it are volatile. */
  isUnchanged?: boolean;
  /** Cancels the trial. */
  signal?: AbortSignal;
  /** The end of a command that runs just this case, for messages: `vitest run --project agent-evals a.ts -t x`. */
  command: string;
  /** Tells the user what is happening, such as the start of the check replay. */
  announce?: (message: string) => void;
  /** The values that the test runner was given for its tests, in which a port may have come. */
  provided?: object;
  /** Hears of each secret that the trial learns, and of each `redact` pattern, to keep it out of the console too. */
  onSecret?: (secret: string | RegExp) => void;
}

/** A case's checks. They fail the trial by throwing. */
export interface TrialChecks {
  /** Called only when the harness has run to its end. */
  run(trajectory: Trajectory, clock: CaseClock): unknown;
  /** The checks run none of the user's code, or are the rest of a plain test, which has its own timeout and network. */
  needsNoTimeout?: boolean;
}

export interface FinishedTrial {
  result: TrialResult;
  /** Why the trial did not pass: what the checks threw, or a `RetreadError` that outranks it. */
  error?: unknown;
  /** This run, or the one that it resumes, wrote the trial's cassette. */
  isRecorded?: boolean;
}

export type Status = "passed" | "failed" | "errored" | "skipped";

/**
 * One trial of a case. It is plain JSON with no secret in it, and paths are relative to the project root.
 *
 * @example
 * const trials: TrialResult[] = (await runBenchmark()).cases.flatMap(({ trials }) => trials);
 */
export interface TrialResult extends RunFacts {
  trial: number;
  /** `errored` means that the trial could not be run or judged, so it has no score. */
  status: Exclude<Status, "skipped">;
  failureClass?: FailureClass;
  message?: string;
  /** Missing when there is nothing to score: an error, or a divergence. */
  score?: number;
  /** What each scorer gave, by name. */
  scores?: Record<string, number>;
  verificationLevel: VerificationLevel;
  verdicts: Verdict[];
  /** Those with `enforce: false`, which decide nothing. */
  unenforcedVerdicts?: Verdict[];
  /** The injected faults that fired, in words. */
  faults?: string[];
  mode: Mode;
  /** The replies came from a script, now or when they were recorded. */
  scripted: boolean;
  /** `analysis`: checks ran on a log, and no harness ran. `replayed`: a log's replies were served to the harness. */
  log?: "analysis" | "replayed";
  /** From `fromStep` on, requests differed from the recording. Such a result cannot enter a baseline. */
  offPolicy?: { fromStep: number; requestCharsDelta: number };
  /** Some replies were recorded before an accepted change, so the result does not show how the model takes that change. */
  stale?: true;
  /** How the run differed from its recording, apart from what is accepted. */
  changes?: FoundChange[];
  /** The names of the acceptances that the run needed. */
  acceptances?: string[];
  /** The case's prompt, when it has no cassette. It shows whether a cassette of another name is this case's. */
  unrecordedPrompt?: string;
  cassette?: string;
  /** The agent's tokens by model name. Missing when off-policy. */
  usage?: Record<string, Usage>;
  /** The same tokens, with what decides their price. */
  charges?: Charged[];
  judgeUsage: Usage;
  /** Present with a simulated user. `turns` counts the prompt. */
  user?: { turns: number; ended: UserRecord["ended"]; usage: Usage };
  /** Tokens of the calls that reached a provider in this run, with the judges' and the simulated user's. */
  tokensSpent: number;
  /** Traffic that may have left without being seen, in words. With any, what was spent is unknown. */
  unseen?: string[];
  /** Some hidden constant was compared by its length alone, for want of the key. */
  hasUncheckedConstants?: true;
  /** The billed calls whose token counts did not come, or not in full. */
  uncountedCalls?: number;
  /** Tokens of the calls that a recording answered. */
  tokensSaved: number;
  steps: number;
  toolCalls: number;
  toolErrors: number;
  durationMs: number;
  providerRetries: number;
  renamings: { recorded: string; current: string }[];
  /** The model's commands whose output was not the recorded one. Missing when there is none. */
  commandOutputs?: OutputDifference[];
  notes: string[];
  /** Absolute. Set when a failed trial's workspace was kept. */
  keptWorkspace?: string;
  /** Files and folders that the trial read, absolute: its cassette, template and log, and what the checks named. */
  dependencies: string[];
  /** Missing when the run gave no trajectory. */
  behaviour?: Behaviour;
  observed: Observed;
  /** What an agent was told at a step, counted from 1, and at its later steps. */
  briefings?: { step: number; briefing: Briefing }[];
  divergence?: Divergence;
  /** A `TrialDetail` as JSON text, which travels between processes far faster than its objects. */
  detail: string;
}

/** The system prompt and the tools of a request, with volatile values and secrets removed. Trials share the object. */
export interface Briefing extends Pick<RequestHead, "tools"> {
  instructions: string;
}

/** What a baseline compares, with volatile values and secrets removed. */
export interface Behaviour {
  toolCalls: { agent: string; name: string; args: unknown; status: string }[];
  finalResponse: string;
  /** The digest of each changed file, or `deleted`. */
  files: Record<string, string>;
  /** Changed modes, empty folders and repositories, and the tools that failed unseen. A baseline of 0.1.0 lacks it. */
  state?: Record<string, string>;
  /** Without the side calls that a run may leave out. */
  usage?: Usage;
}

/** What the wire showed of the model and the harness, for the fingerprint. Digests leave volatile values out. */
export interface Observed {
  models: string[];
  /** The hosts that answered when the model really ran, without ports. */
  providers: string[];
  settings: string;
  systemPrompt: string;
  tools: string;
  /** The digest of the model's replies. */
  sample: string;
  /** Each model with each set of settings that it was sent. Like the next two, missing in a named baseline. */
  modelSettings?: { model: string; settings: JsonObject }[];
  factors?: Factors;
  /** Digests of what each step sent and was answered, in order. */
  steps?: string;
}

/** What a report shows of one trial. Long texts are cut. */
export interface TrialDetail {
  steps: Step[];
  agents: Agent[];
  finalResponse: string;
  /** `diff` is a unified diff, missing for a binary or very large file. */
  files: (FileChange & { diff?: string })[];
}
