import { performance } from "node:perf_hooks";
import { setTimeout } from "node:timers/promises";
import type { Call, Cassette } from "../cassette/types.ts";
import type { SessionPlan } from "../network/session/plan.ts";
import { messageOf, RetreadError } from "../shared/errors.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { withAdvice } from "./advice.ts";
import { Checks } from "./checks.ts";
import { Execution } from "./execution.ts";
import { isProviderFailure } from "./outage.ts";
import { checkPlan, loadCassette, planSession, planTrial, type TrialPlan } from "./plan.ts";
import { resultOf } from "./result.ts";
import type { ClosedTrial, Trial, TrialSpec } from "./types.ts";

const FIRST_BACK_OFF_MS = 1000;

export function openTrial(spec: TrialSpec): Trial {
  return new OpenTrial(planTrial(spec));
}

class OpenTrial implements Trial {
  readonly #plan: TrialPlan;
  readonly #start = performance.now();
  readonly #notes: string[] = [];
  readonly #earlierCalls: Call[] = [];
  /** The cassette as the trial found it. */
  #stored: Cassette | undefined;
  #execution: Execution | undefined;
  #checks: Checks | undefined;
  #failure: RetreadError | undefined;
  #retries = 0;

  constructor(plan: TrialPlan) {
    this.#plan = plan;
  }

  async run(): Promise<Trajectory> {
    try {
      checkPlan(this.#plan);
      this.#stored = loadCassette(this.#plan);
      const execution = await this.#attempt(await planSession(this.#plan, this.#stored));
      if (execution.failure) throw execution.failure;
      if (this.#plan.log && execution.volatile.ids.numbers.size > 0)
        await (await import("./fresh-ids.ts")).confirmFreshIds(execution);
      this.#checks = new Checks(execution);
      return execution.trajectory;
    } catch (error) {
      this.#failure = this.#explained(error);
      throw this.#failure;
    }
  }

  check<T>(checks: () => T | Promise<T>): Promise<T> {
    const work = async (): Promise<T> => {
      try {
        return await checks();
      } finally {
        await this.#checks!.settle();
      }
    };
    return this.#execution!.within({ judge: true }, work, "The case's check");
  }

  async close(checkError?: unknown): Promise<ClosedTrial> {
    const plan = this.#plan;
    const execution = this.#execution;
    await this.#checks?.settle();
    let error = this.#failure ?? this.#verdict(checkError);
    let cassette = execution?.traffic.replays.model ? this.#stored : undefined;
    try {
      await execution?.close();
      if (
        execution &&
        (plan.mode === "record" || plan.mode === "heal" || (plan.mode === "replay" && plan.http === "record"))
      ) {
        const { finishRecording } = await import("./finish-recording.ts");
        const recording = {
          execution,
          checks: this.#checks,
          stored: this.#stored,
          error,
          notes: this.#notes,
          wasRetried: this.#retries > 0,
        };
        cassette = (await finishRecording(recording)) ?? cassette;
      }
    } catch (fault) {
      error = asRetreadError(fault);
    }
    this.#noteWeakEvidence();

    const isKept =
      error !== undefined &&
      execution?.workspace.exists &&
      !(error instanceof RetreadError && error.failureClass === "bad-configuration");
    const keptWorkspace = isKept ? execution.workspace.path : undefined;
    const durationMs = performance.now() - this.#start;
    const ended = { plan, execution, checks: this.#checks, cassette, error, keptWorkspace, durationMs };
    try {
      if (!isKept) execution?.workspace.remove();
    } catch (fault) {
      this.#notes.push(`The workspace could not be removed: ${messageOf(fault)}`);
    }
    return {
      error,
      result: resultOf({
        ...ended,
        notes: this.#notes,
        earlierCalls: this.#earlierCalls,
        providerRetries: this.#retries,
      }),
    };
  }

  /** Runs the harness, and again after a provider error. A retry replays what was already paid for. */
  async #attempt(traffic: SessionPlan): Promise<Execution> {
    const { spec } = this.#plan;
    const execution = (this.#execution = new Execution(this.#plan, traffic));
    await execution.run();
    const { failure, outage, session } = execution;
    if (!failure || failure !== outage?.error || !outage.isTransient || this.#retries >= spec.settings.providerRetries)
      return execution;

    const { cassetteOf, isRecorded } = await import("./recording.ts");
    const cassette = cassetteOf(
      execution,
      session.calls.filter((call) => isRecorded(call, this.#plan) && !isProviderFailure(call) && !call.unfinished),
    );
    const waitMs = FIRST_BACK_OFF_MS * 2 ** this.#retries++;
    spec.announce?.(`"${spec.id}" met a provider error, and starts again in ${waitMs / 1000} s.`);
    this.#earlierCalls.push(...session.calls);
    await execution.close();
    execution.workspace.remove();
    await setTimeout(waitMs);
    // A frozen world has to stay whole, so such a run starts from the same cassette.
    return this.#attempt(
      traffic.goesLive.world ? { ...traffic, cassette, replays: { model: true, world: true } } : traffic,
    );
  }

  /** Why a harness that ran to its end did not pass. */
  #verdict(checkError: unknown): unknown {
    const checks = this.#checks;
    if (!checks) return checkError;
    const failure = checks.judgeFailure ?? checkError ?? checks.objection();
    // A failure that an outage may have caused is no score.
    const error = failure === undefined ? undefined : (this.#execution!.outage?.error ?? failure);
    return error instanceof RetreadError ? this.#explained(error) : error;
  }

  #explained(error: unknown): RetreadError {
    return withAdvice(asRetreadError(error), this.#plan, this.#stored !== undefined);
  }

  #noteWeakEvidence(): void {
    const { outage, trajectory } = this.#execution ?? {};
    if (outage && !this.#failure)
      this.#notes.push(`The harness went on after a provider error. ${outage.error.message.split("\n")[0]}`);
    const judgeModels = new Set(this.#checks?.judgeCalls.map(({ decoded }) => decoded?.model));
    const shared = judgeModels.size > 0 && trajectory?.steps.find(({ model }) => judgeModels.has(model));
    if (shared) this.#notes.push(`The judge is the agent's own model, ${shared.model}.`);
  }
}

function asRetreadError(error: unknown): RetreadError {
  return error instanceof RetreadError
    ? error
    : new RetreadError("inconclusive", `The case could not be run: ${messageOf(error)}`, { cause: error });
}
