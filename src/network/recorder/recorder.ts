import { setTimeout } from "node:timers/promises";
import { type Call, type Exchange, partyOf, type Traffic } from "../../cassette/types.ts";
import type { Volatile } from "../../cassette/volatile/volatile.ts";
import { RetreadError } from "../../shared/errors.ts";
import { type MswHandler, unusedCopy } from "../msw-internals.ts";
import { DivergenceError } from "../../cassette/match/explain.ts";
import { reportStray, withNetwork } from "../context.ts";
import { signsInToCloud } from "../sign-in/responders.ts";
import { rightfulOwner, runsBeside, SHARED_QUEUE } from "./shared-queue.ts";
import { ShortTimers } from "./short-timers.ts";
import { CallLog } from "./call-log.ts";
import { LiveCalls } from "./live-calls.ts";
import { Playback } from "./playback.ts";
import { RESPONDERS } from "./responders.ts";
import {
  type Caller,
  type FaultSource,
  type Outgoing,
  type Routing,
  type ScriptSource,
  type Side,
  sideOf,
} from "./types.ts";

/** Several short waits, because on a busy machine one long wait can end before a chain of timers has run. */
const LATE_CALLS = { waitMs: 10, quietWaits: 8, mostWaits: 6000 };

/** How long a server has to be silent to count as done. A replay waits longer, and only for a call that is due. */
const QUIET_MS = { recording: 250, replay: 1500, most: 60_000 };

/** Asked before each of the agent's model calls, with the name of its `agent()`. An error fails the call. */
export type ModelCallGuard = (agent: string | undefined) => Error | undefined;

/** Takes every call of one execution, on any channel, and has it answered. */
export class Recorder {
  readonly routing: Routing;
  readonly volatile: Volatile;
  readonly log: CallLog;
  readonly timers: ShortTimers;
  readonly playback: Playback;
  readonly live: LiveCalls;
  readonly handlers: MswHandler[];
  readonly faults: FaultSource | undefined;
  /** The traffic that may have left without being seen, in words. */
  readonly unseen = new Set<string>();
  readonly #caller: Caller;
  readonly #judges = new Map<string | undefined, Caller>();
  readonly #refusals = new Map<Side, RetreadError>();
  readonly #onRefusal: (error: RetreadError) => void;
  readonly #guards: ModelCallGuard[] = [];
  readonly #ended = new Map<Side, { hasFailed: boolean }>();
  readonly #cleanUps: (() => void | Promise<void>)[] = [];
  /** A request's signal is only weakly held by its caller's, so it would be collected with the abort still to come. */
  readonly #signals = new Set<Outgoing["signal"]>();
  #releaseServer: (() => void) | undefined;
  #late: RetreadError | undefined;

  /** `caller` is the harness. `onRefusal` is told of its first refusal. */
  constructor(routing: Routing, volatile: Volatile, caller: Caller, onRefusal: (error: RetreadError) => void) {
    this.routing = routing;
    this.volatile = volatile;
    this.#caller = caller;
    this.#onRefusal = onRefusal;
    const { cassette, billed } = routing;
    this.timers = new ShortTimers(!billed.live && cassette?.format === 2 && !cassette.clock.longTimers);
    this.log = new CallLog(volatile.clock, volatile.secrets);
    this.playback = new Playback(routing, volatile, this.log, (exchange) => this.#isRequired(exchange));
    this.live = new LiveCalls(this.log, (call, error) => this.refuse(call, error));
    this.faults = routing.faults?.(this.log);
    this.handlers = routing.handlers.map(unusedCopy);
  }

  get calls(): readonly Call[] {
    return this.log.calls;
  }

  get hasJustAnswered(): boolean {
    return this.log.hasJustAnswered;
  }

  /** Whether the harness has returned or failed. */
  get hasEnded(): boolean {
    return this.#ended.has("agent");
  }

  /** The first call that the harness made after its run had ended. */
  get lateCall(): RetreadError | undefined {
    return this.#late;
  }

  /** Rejects with a `RetreadError` when the call is refused, which also fails the trial. */
  async dispatch<Reply, Result extends object>(outgoing: Outgoing<Reply, Result>, caller: Caller): Promise<Result> {
    this.#signals.add(outgoing.signal);
    const call = this.log.begin(outgoing, caller);
    const pending = { call, caller, outgoing };
    this.routing.watch?.({ ...pending, volatile: this.volatile });
    try {
      for (const respond of RESPONDERS) {
        const answer = respond(pending, this);
        const result = answer && (await answer);
        if (result) return result;
      }
      throw this.routing.noCassette ?? this.#explainMiss(call);
    } catch (error) {
      if (error instanceof RetreadError) this.refuse(call, error);
      throw error;
    }
  }

  /** Fails one side of the trial even if its caller carries on, unless the call was optional or that side has ended. */
  refuse(from: Pick<Caller, "judge"> | Call, error: RetreadError): void {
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

  /** Declares a judge or a simulated user that has rules of its own, which then also hold for its recorded exchanges. */
  addJudge(caller: Caller): void {
    this.#judges.set(caller.agent, caller);
  }

  guardModelCalls(guard: ModelCallGuard): void {
    this.#guards.push(guard);
  }

  reasonToStop(call: Call): Error | undefined {
    if (this.#ended.has(sideOf(call))) return this.#lateCall(call) ?? runEnded();
    if (call.kind !== "model" || call.judge) return undefined;
    return this.#guards.map((guard) => guard(call.agent)).find(Boolean);
  }

  /** The script or log that answers a call when the cassette does not. */
  scriptFor(call: Pick<Traffic, "kind" | "agent" | "judge">): ScriptSource | undefined {
    const { script } = this.routing;
    return call.kind === "model" && (partyOf(call) === "agent" || script?.answersJudges) ? script : undefined;
  }

  /** The exchanges of one side that the run should have asked for and did not. */
  unused(side: Side): Exchange[] {
    return [...this.playback.unserved].filter((exchange) => sideOf(exchange) === side && this.#isRequired(exchange));
  }

  /** Gives the calls that the harness started, and did not wait for, the time to be sent. */
  async awaitLateCalls(): Promise<void> {
    const returnedAt = this.log.tick();
    await this.timers.settle();
    if (this.#releaseServer) await this.awaitQuiet();
    // Such a call had time to finish when the model was slow, and gets that time now, unless the model gave the last reply.
    const isReplay = this.calls.findLast(({ kind }) => kind === "model")?.source !== "live";
    for (let quiet = 0; isReplay && quiet < LATE_CALLS.quietWaits && this.unused("agent").length > 0;) {
      const seen = this.calls.length;
      await setTimeout(LATE_CALLS.waitMs);
      quiet = this.calls.length > seen ? 0 : quiet + 1;
    }
    // It may also be another case's, which shows only once its reply is handed on.
    for (
      let waits = 0;
      waits < LATE_CALLS.mostWaits && this.live.hasUnderWay(returnedAt) && runsBeside(this).length > 0;
      waits++
    )
      await setTimeout(LATE_CALLS.waitMs);
  }

  /** Waits for what a server still sends after its answer, which would otherwise be taken for the next case's. */
  async awaitQuiet(signal: AbortSignal = AbortSignal.timeout(QUIET_MS.most)): Promise<void> {
    const { billed, script } = this.routing;
    const limitMs = (): number =>
      billed.live || script ? QUIET_MS.recording : this.unused("agent").length > 0 ? QUIET_MS.replay : 0;
    for (let quietMs = 0; quietMs < limitMs() && !signal.aborted;) {
      const seen = this.calls.length;
      await withNetwork(null, () => setTimeout(LATE_CALLS.waitMs));
      quietMs = this.calls.length > seen || this.live.isWaiting ? 0 : quietMs + LATE_CALLS.waitMs;
    }
  }

  /** Stops one side's traffic: its calls under way are aborted, and later ones fail. `hasFailed` says how it ended. */
  end(side: Side, hasFailed = false): void {
    if (!this.#ended.has(side)) this.#ended.set(side, { hasFailed: hasFailed || this.#refusals.has(side) });
    this.live.stop((call) => sideOf(call) === side, runEnded);
    this.#releaseServer?.();
    this.#releaseServer = undefined;
  }

  /** Notes that a server which cases share now serves this harness. `release` is called when that has ended. */
  holdServer(release: () => void): void {
    if (this.hasEnded) release();
    else this.#releaseServer = release;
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

  #isRequired(exchange: Exchange): boolean {
    if (signsInToCloud(exchange)) return false;
    const { rules } = (partyOf(exchange) !== "agent" && this.#judges.get(exchange.agent)) || this.#caller;
    return !exchange.unfinished && !exchange.spare && !exchange.channel.isOptional && !rules.isOptional(exchange);
  }

  #explainMiss(call: Call): RetreadError {
    const owner = rightfulOwner(this, call)?.routing.caseId;
    const miss = this.playback.explainMiss(call);
    if (owner === undefined) return miss;
    return new DivergenceError(
      `${miss.message}\nThe case "${owner}", which runs beside this one, recorded that call. ${SHARED_QUEUE}`,
      { divergence: miss.divergence, kind: miss.kind, tool: miss.tool },
    );
  }

  /** The error for a call after the end of the run. A client that tries again what that end cut off is not at fault. */
  #lateCall(call: Call): RetreadError | undefined {
    const label = ({ channel, request }: Traffic): string => channel.label(request);
    const cutOff = [
      ...this.calls.filter((each) => each.unfinished),
      ...(this.routing.cassette?.exchanges.filter((each) => each.unfinished) ?? []),
    ];
    if (
      call.judge ||
      this.#ended.get("agent")!.hasFailed ||
      call.rules.isOptional(call) ||
      cutOff.map(label).includes(label(call))
    )
      return undefined;
    const error = new RetreadError(
      "divergence",
      this.volatile.secrets.redact(
        `${call.channel.describe(call)} was sent after the harness of "${this.routing.caseId}" had returned, and was refused.\n` +
          `Wait for it in the harness, or list it under optionalCalls. ${SHARED_QUEUE}`,
      ),
    );
    // The trial has its result once its checks have ended.
    if (this.#ended.has("judge")) reportStray(error.message);
    else this.#late ??= error;
    return error;
  }
}

function runEnded(): Error {
  return new DOMException("The run that this request belongs to has ended.", "AbortError");
}
