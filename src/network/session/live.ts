import { performance } from "node:perf_hooks";
import { NESTING, nestsTooDeep } from "../../cassette/limits.ts";
import { PLACEHOLDER_KEY } from "../../cassette/redact.ts";
import type { Call } from "../../cassette/types.ts";
import { configError, type RetreadError } from "../../shared/errors.ts";
import { sumUsage } from "../../trajectory/usage.ts";
import { hostPattern, addressOf } from "../hosts.ts";
import { sendForReal } from "../native.ts";
import type { WireRequest } from "../types.ts";
import { capture } from "./capture.ts";
import type { Spending } from "./plan.ts";

/** The calls of one run that really go out, or that a handler answers. */
export class LiveCalls {
  /** How long at least one live model call was under way. */
  modelMs = 0;
  readonly #began = performance.now();
  readonly #underWay = new Map<Call, { controller: AbortController; signal: AbortSignal }>();
  readonly #tick: () => number;
  readonly #onFault: (call: Call, error: RetreadError) => void;
  #modelBusyUntil = 0;
  #queued = { calls: 0, since: 0, totalMs: 0 };

  constructor(tick: () => number, onFault: (call: Call, error: RetreadError) => void) {
    this.#tick = tick;
    this.#onFault = onFault;
  }

  /** How long at least one call has waited for its turn under `maxConcurrency`. */
  get queuedMs(): number {
    const { calls, since, totalMs } = this.#queued;
    return totalMs + (calls > 0 ? performance.now() - since : 0);
  }

  async send(call: Call, wire: WireRequest, spending: Spending | undefined): Promise<Response> {
    if (nestsTooDeep(call.head ? [call.head.items.at(-1), call.head.tools] : call.request.body)) {
      throw configError(
        `The body of ${wire.method} ${wire.url.pathname} nests deeper than the limit of ${NESTING} levels.`,
      );
    }
    // A server on this machine may need no key. Any other would answer 401, and name a key that the user never set.
    const keyless = call.kind === "http" ? undefined : missingKey(wire);
    if (keyless && !hostPattern(["localhost"]).test(addressOf(wire.url))) throw keyless;
    const signal = this.#track(call, wire);
    const permit = call.kind === "model" ? await this.#queue(spending?.begin(signal)) : undefined;
    call.source = "live";
    return this.#capture(call, sendForReal(wire, signal), signal, () => {
      if (keyless && call.reply!.status === 401) this.#onFault(call, keyless);
      const isWhole = call.reply!.status === 200 && !call.reply!.end && !call.decoded?.pending && !call.decoded?.error;
      permit?.end(
        call.decoded?.model || call.head?.model || "",
        call.decoded?.usage ?? (isWhole ? undefined : sumUsage([])),
      );
    });
  }

  /** Reads a handler's reply as it passes, so that the trajectory has it. */
  observe(call: Call, wire: WireRequest, response: Response): Promise<Response> {
    call.source = "handler";
    return this.#capture(call, Promise.resolve(response), this.#track(call, wire));
  }

  /** Stops the calls that nobody waited for. */
  stop(isOver: (call: Call) => boolean, reason: () => Error): void {
    for (const [call, { controller }] of this.#underWay) {
      if (!isOver(call)) continue;
      call.unfinished = true;
      controller.abort(reason());
    }
  }

  async #queue<T>(turn: Promise<T> | undefined): Promise<T | undefined> {
    const count = (change: number): void => {
      this.#queued = { calls: this.#queued.calls + change, since: performance.now(), totalMs: this.queuedMs };
    };
    count(1);
    try {
      return await turn;
    } finally {
      count(-1);
    }
  }

  #track(call: Call, wire: WireRequest): AbortSignal {
    const controller = new AbortController();
    const signal = wire.signal ? AbortSignal.any([controller.signal, wire.signal]) : controller.signal;
    this.#underWay.set(call, { controller, signal });
    return signal;
  }

  #capture(call: Call, response: Promise<Response>, signal: AbortSignal, onEnd?: () => void): Promise<Response> {
    const start = performance.now();
    const { controller } = this.#underWay.get(call)!;
    return capture(call, response, {
      signal,
      stop: () => controller.abort(),
      tick: this.#tick,
      onFault: (error) => this.#onFault(call, error),
      onEnd: () => {
        const end = performance.now();
        this.#underWay.delete(call);
        call.endedAt = this.#tick();
        call.timing = { startMs: Math.round(start - this.#began), durationMs: Math.round(end - start) };
        if (call.kind === "model" && call.source === "live") {
          this.modelMs += end - Math.max(start, this.#modelBusyUntil);
          this.#modelBusyUntil = end;
        }
        onEnd?.();
      },
    });
  }
}

function missingKey({ url, headers }: WireRequest): RetreadError | undefined {
  if (![url.search, ...headers.values()].some((value) => value.includes(PLACEHOLDER_KEY))) return undefined;
  return configError(
    `A live call to ${url.host} needs an API key, and none is set. Set the provider's variable, such as OPENAI_API_KEY.`,
  );
}
