import type { AdapterContext } from "../harness/runtime.ts";
import type { LoopSettings } from "./settings.ts";
import type { Stop } from "./types.ts";

interface Spent {
  tokens: number;
  seconds: number;
}

/** Ends the loop from wherever it is, with its state as last saved. */
export class LoopStopped extends Error {
  readonly stop: Stop;

  constructor(stop: Stop) {
    super(`The loop stopped: ${stop}`);
    this.stop = stop;
  }
}

/** The loop's tokens and time, counted across resumes. */
export class Budget {
  /** Aborted when the time is up, when a role asks for tokens that are not left, or when the run is. */
  readonly signal: AbortSignal;
  readonly spent: () => Spent;
  readonly #settings: LoopSettings;
  readonly #timer: NodeJS.Timeout | undefined;

  constructor(settings: LoopSettings, { runtime, signal }: AdapterContext, { tokens, seconds }: Spent) {
    const startTokens = runtime.tokensUsed();
    const startMs = performance.now();
    this.#settings = settings;
    this.spent = () => ({
      tokens: tokens + runtime.tokensUsed() - startTokens,
      seconds: seconds + (performance.now() - startMs) / 1000,
    });
    const limit = new AbortController();
    this.signal = AbortSignal.any([signal, limit.signal]);
    // Stopping at a model call, and not by a timer, makes a replay stop at the same place. The score is no agent.
    runtime.guardModelCalls((agent) => {
      if (agent === undefined) return undefined;
      if (this.spent().tokens >= settings.maxTokens) limit.abort(new LoopStopped("tokens"));
      return limit.signal.reason as LoopStopped | undefined;
    });
    if (settings.maxSeconds === Infinity) return;
    const leftMs = Math.max(0, settings.maxSeconds - seconds) * 1000;
    this.#timer = setTimeout(() => limit.abort(new LoopStopped("time")), leftMs);
  }

  /** Runs one call of a harness, if the budget allows. Does not wait for one that ignores its signal. */
  async spend<T>(call: (signal: AbortSignal) => T): Promise<Awaited<T>> {
    this.signal.throwIfAborted();
    const { tokens, seconds } = this.spent();
    if (tokens >= this.#settings.maxTokens) throw new LoopStopped("tokens");
    if (seconds >= this.#settings.maxSeconds) throw new LoopStopped("time");
    // Each call has a signal of its own, so that the listeners which SDKs leave behind do not pile up.
    const own = new AbortController();
    const abort = (): void => own.abort(this.signal.reason);
    const aborted = new Promise<never>((_, reject) => {
      own.signal.addEventListener("abort", () => reject(own.signal.reason));
    });
    this.signal.addEventListener("abort", abort);
    try {
      return await Promise.race([aborted, call(own.signal)]);
    } finally {
      this.signal.removeEventListener("abort", abort);
    }
  }

  close(): void {
    clearTimeout(this.#timer);
  }
}
