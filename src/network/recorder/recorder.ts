import { setImmediate, setTimeout } from "node:timers/promises";
import type { RequestHandler } from "msw";
import type { Call, Exchange, Traffic } from "../../cassette/types.ts";
import type { Volatile } from "../../cassette/volatile/volatile.ts";
import { RetreadError } from "../../shared/errors.ts";
import { unusedCopy } from "../msw-internals.ts";
import { CallLog } from "./call-log.ts";
import { LiveCalls } from "./live-calls.ts";
import { Playback } from "./playback.ts";
import { RESPONDERS } from "./responders.ts";
import { type Caller, type Outgoing, type Routing, type ScriptSource, type Side, sideOf } from "./types.ts";

/** Several short waits, because on a busy machine one long wait can end before a chain of timers has run. */
const LATE_CALLS = { waitMs: 10, quietWaits: 8 };

/** Asked before each of the agent's model calls, with the name of its `agent()`. An error fails the call. */
export type ModelCallGuard = (agent: string | undefined) => Error | undefined;

/** Takes every call of one execution, on any channel, and has it answered. */
export class Recorder {
  readonly routing: Routing;
  readonly volatile: Volatile;
  readonly log = new CallLog();
  readonly playback: Playback;
  readonly live: LiveCalls;
  readonly handlers: RequestHandler[];
  readonly #caller: Caller;
  readonly #judges = new Map<string | undefined, Caller>();
  readonly #refusals = new Map<Side, RetreadError>();
  readonly #onRefusal: (error: RetreadError) => void;
  readonly #guards: ModelCallGuard[] = [];
  readonly #ended = new Set<Side>();
  readonly #cleanUps: (() => void | Promise<void>)[] = [];
  /** A request's signal is only weakly held by its caller's, so it would be collected with the abort still to come. */
  readonly #signals = new Set<Outgoing["signal"]>();

  /** `caller` is the harness. `onRefusal` is told of its first refusal. */
  constructor(routing: Routing, volatile: Volatile, caller: Caller, onRefusal: (error: RetreadError) => void) {
    this.routing = routing;
    this.volatile = volatile;
    this.#caller = caller;
    this.#onRefusal = onRefusal;
    this.playback = new Playback(routing, volatile, this.log);
    this.live = new LiveCalls(this.log, (call, error) => this.refuse(call, error));
    this.handlers = routing.handlers.map(unusedCopy);
  }

  get calls(): readonly Call[] {
    return this.log.calls;
  }

  /** Rejects with a `RetreadError` when the call is refused, which also fails the trial. */
  async dispatch<Reply, Result extends object>(outgoing: Outgoing<Reply, Result>, caller: Caller): Promise<Result> {
    this.#signals.add(outgoing.signal);
    const call = this.log.begin(outgoing, caller);
    const pending = { call, caller, outgoing };
    try {
      for (const respond of RESPONDERS) {
        const answer = respond(pending, this);
        const result = answer && (await answer);
        if (result) return result;
      }
      throw this.routing.noCassette ?? this.playback.explainMiss(call);
    } catch (error) {
      if (error instanceof RetreadError) this.refuse(call, error);
      throw error;
    }
  }

  /** Fails one side of the trial even if its caller carries on, unless the call was optional or that side has ended. */
  refuse(from: Caller | Call, error: RetreadError): void {
    const side = sideOf(from);
    if (this.#refusals.has(side) || this.#ended.has(side) || ("request" in from && from.rules.isOptional(from))) return;
    this.#refusals.set(side, error);
    this.playback.leave();
    if (side === "agent") this.#onRefusal(error);
  }

  /** The first refusal of one side. */
  refusalOf(side: Side): RetreadError | undefined {
    return this.#refusals.get(side);
  }

  /** Declares a judge that has rules of its own, which then also hold for its recorded exchanges. */
  addJudge(caller: Caller): void {
    this.#judges.set(caller.agent, caller);
  }

  guardModelCalls(guard: ModelCallGuard): void {
    this.#guards.push(guard);
  }

  reasonToStop(call: Call): Error | undefined {
    if (this.#ended.has(sideOf(call))) return runEnded();
    if (call.kind !== "model" || call.judge) return undefined;
    return this.#guards.map((guard) => guard(call.agent)).find(Boolean);
  }

  /** The script or log that answers a call when the cassette does not. */
  scriptFor({ kind, judge }: Pick<Traffic, "kind" | "judge">): ScriptSource | undefined {
    const { script } = this.routing;
    return kind === "model" && (!judge || script?.answersJudges) ? script : undefined;
  }

  /** The exchanges of one side that the run should have asked for and did not. */
  unused(side: Side): Exchange[] {
    return [...this.playback.unserved].filter((exchange) => {
      const { rules } = (exchange.judge && this.#judges.get(exchange.agent)) || this.#caller;
      return sideOf(exchange) === side && !exchange.unfinished && !rules.isOptional(exchange);
    });
  }

  /** A call that the harness did not wait for had time to finish when the model was slow, and gets that time now. */
  async awaitLateCalls(): Promise<void> {
    // An SDK sends a request some ticks after it is called, and one that the cassette lacks must not slip by.
    await setImmediate();
    for (let quiet = 0; quiet < LATE_CALLS.quietWaits && this.unused("agent").length > 0;) {
      const seen = this.calls.length;
      await setTimeout(LATE_CALLS.waitMs);
      quiet = this.calls.length > seen ? 0 : quiet + 1;
    }
  }

  /** Stops one side's traffic: its calls under way are aborted, and later ones fail. */
  end(side: Side): void {
    this.#ended.add(side);
    this.live.stop((call) => sideOf(call) === side, runEnded);
  }

  onClose(cleanUp: () => void | Promise<void>): void {
    this.#cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    this.end("agent");
    this.end("judge");
    this.playback.leave();
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
  }
}

function runEnded(): Error {
  return new DOMException(
    "The run that this request belongs to has ended. A queue or timer that cases share sends for the case that started it: make one in each run.",
    "AbortError",
  );
}
