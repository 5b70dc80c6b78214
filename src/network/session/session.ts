import { setImmediate, setTimeout } from "node:timers/promises";
import { noteHeaderCredentials } from "../../cassette/credentials.ts";
import { BodyParser } from "../../cassette/match/body-parser.ts";
import { dropFields } from "../../cassette/match/drop-fields.ts";
import { isOptional } from "../../cassette/match/optional.ts";
import { Player } from "../../cassette/match/player.ts";
import { redact } from "../../cassette/redact.ts";
import type { MatchRules } from "../../cassette/rules.ts";
import { declare } from "../../cassette/volatile/holes.ts";
import type { Call, Exchange, Traffic } from "../../cassette/types.ts";
import type { Volatile } from "../../cassette/volatile/volatile.ts";
import { configError, RetreadError } from "../../shared/errors.ts";
import { addressOf, hostPattern, ignoredPattern, isIgnored, unrecordable } from "../hosts.ts";
import { sendForReal } from "../native.ts";
import type { Network, WireRequest } from "../types.ts";
import { describeCall, type Described } from "./describe-call.ts";
import { askHandlers } from "./handlers.ts";
import { LiveCalls } from "./live.ts";
import { Misses } from "./misses.ts";
import type { Caller, PerKind, SessionPlan } from "./plan.ts";
import { RecordedOrder } from "./recorded-order.ts";
import { answerWith, askStandIn } from "./stand-in.ts";
import { refusalResponse, toResponse } from "./to-response.ts";

type Side = "agent" | "judge";

/** Several short waits, because on a busy machine one long wait can end before a chain of timers has run. */
const STRAGGLERS = { waitMs: 10, quietWaits: 8 };

const sideOf = ({ judge }: Caller | Traffic): Side => (judge ? "judge" : "agent");
const kindOf = ({ kind }: Traffic): keyof PerKind => (kind === "model" || kind === "provider" ? "model" : "world");

/** All the traffic of one run of a harness and its checks. */
export class Session {
  /** In the order in which they began. */
  readonly calls: Call[] = [];
  /** The first request of each side that was refused. It fails the case even if its caller carries on. */
  readonly refusals: Partial<Record<Side, RetreadError>> = {};
  readonly guards: ((agent: string | undefined) => Error | undefined)[] = [];
  readonly live: LiveCalls;
  readonly player: Player;
  readonly #plan: SessionPlan;
  readonly #volatile: Volatile;
  readonly #order: RecordedOrder;
  readonly #parser = new BodyParser();
  readonly #askHandlers: ReturnType<typeof askHandlers> | undefined;
  readonly #onRefusal: (error: RetreadError) => void;
  readonly #ended = new Set<Side>();
  readonly #cleanUps: (() => void | Promise<void>)[] = [];
  /** A request's signal is only weakly held by its caller's, so it would be collected with the abort still to come. */
  readonly #signals = new Set<WireRequest["signal"]>();
  #misses: Misses | undefined;
  #time = 0;
  #hasDiverged = false;

  /** `onRefusal` is told of the agent's first refusal. */
  constructor(plan: SessionPlan, volatile: Volatile, onRefusal: (error: RetreadError) => void) {
    this.#plan = plan;
    this.#volatile = volatile;
    this.#onRefusal = onRefusal;
    this.player = new Player(
      plan.cassette,
      (exchange) => plan.replays[kindOf(exchange)],
      volatile,
      plan.rules.dropFields ?? [],
    );
    this.live = new LiveCalls(
      () => this.tick(),
      (call, error) => this.refuse(call, error),
    );
    this.#order = new RecordedOrder(this.player.unserved);
    this.#askHandlers = plan.handlers.length > 0 ? askHandlers(plan.handlers) : undefined;
  }

  get misses(): Misses {
    return (this.#misses ??= new Misses(this.player, this.#plan.cassette?.exchanges ?? [], this.calls));
  }

  tick(): number {
    return ++this.#time;
  }

  networkFor(caller: Caller): Network {
    const { goesLive, model, connectsAnywhere, allowHosts, ignoreHosts } = this.#plan;
    const reachable = hostPattern(connectsAnywhere || caller.inTool ? ["*"] : allowHosts);
    return {
      paid: goesLive.model && !(model && (!caller.judge || model.answersJudges)),
      reachable,
      send: (request) => this.#send(request, caller),
      mayConnect: (host, port) => {
        if (reachable.test(`${host}:${port}`)) return true;
        if (!ignoredPattern(ignoreHosts).test(`${host}:${port}`))
          this.refuse(caller, new RetreadError("divergence", unrecordable(host, port)));
        return false;
      },
      rename: (name, value) => this.#volatile.known.add(name, value),
      onClose: (cleanUp) => void this.#cleanUps.push(cleanUp),
    };
  }

  /** Takes on what another harness, such as a judge, declares about its traffic. */
  adopt({
    volatile = [],
    dropFields: dropped = [],
    optionalCalls = [],
    ignoreHosts = [],
  }: MatchRules & { ignoreHosts?: string[] }): void {
    const { rules } = this.#plan;
    this.#volatile.declared.push(...volatile.map(declare));
    rules.dropFields = [...(rules.dropFields ?? []), ...dropped];
    rules.optionalCalls = [...(rules.optionalCalls ?? []), ...optionalCalls];
    this.#plan.ignoreHosts.push(...ignoreHosts);
  }

  /** Adds a request to the run. */
  begin({ kind, protocol, request, head }: Described, { agent, judge }: Caller): Call {
    const call = { kind, protocol, request, head, agent, judge, startedAt: this.tick() };
    dropFields(call.request.body, this.#plan.rules.dropFields ?? []);
    this.calls.push(call);
    return call;
  }

  /** Answers a call from the cassette. Gives nothing when it may go live, and throws when it may not. */
  replay(call: Call, signal?: AbortSignal | null): Promise<Response> | undefined {
    const { replays, goesLive, onMismatch, noCassette } = this.#plan;
    const kind = kindOf(call);
    const mayGoOn = goesLive[kind] || this.#standInFor(call) !== undefined;
    // Once a healed run has left its recording, the recorded world is no longer the one that it acts on.
    const isStale = kind === "world" && mayGoOn && this.#hasDiverged;
    let exchange = replays[kind] && !isStale ? this.player.match(call, onMismatch === "learn") : undefined;
    if (!exchange && !mayGoOn && onMismatch === "ablate" && kind === "model" && !call.judge)
      exchange = this.misses.ablate(call, this.#volatile);
    if (exchange) return this.#serve(call, exchange, signal);
    if (!mayGoOn) throw noCassette ?? this.misses.explain(call, onMismatch === "learn");
    if (replays[kind] && (goesLive.model || kind === "world")) {
      this.#hasDiverged = true;
      this.#order.abandon();
    }
    return undefined;
  }

  /** Notes a refusal, unless the request was optional or its side has ended. */
  refuse(from: Caller | Call, error: RetreadError): void {
    const side = sideOf(from);
    if (this.refusals[side] || this.#ended.has(side) || ("request" in from && isOptional(from, this.#plan.rules)))
      return;
    this.refusals[side] = error;
    this.#order.abandon();
    if (side === "agent") this.#onRefusal(error);
  }

  /** The recordings of one side that the run should have asked for and did not. */
  unused(side: Side): Exchange[] {
    return [...this.player.unserved].filter(
      (exchange) => sideOf(exchange) === side && !exchange.unfinished && !isOptional(exchange, this.#plan.rules),
    );
  }

  /** A call that the harness did not wait for had time to finish when the model was slow, and gets that time now. */
  async awaitStragglers(): Promise<void> {
    // An SDK sends a request some ticks after it is called, and one that the recording lacks must not slip by.
    await setImmediate();
    for (let quiet = 0; quiet < STRAGGLERS.quietWaits && this.unused("agent").length > 0;) {
      const seen = this.calls.length;
      await setTimeout(STRAGGLERS.waitMs);
      quiet = this.calls.length > seen ? 0 : quiet + 1;
    }
  }

  /** Stops one side's traffic: its calls under way are aborted, and later ones fail. */
  end(side: Side): void {
    this.#ended.add(side);
    this.live.stop((call) => sideOf(call) === side, runEnded);
  }

  async close(): Promise<void> {
    this.end("agent");
    this.end("judge");
    this.#order.abandon();
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
  }

  async #send(wire: WireRequest, caller: Caller): Promise<Response> {
    wire.signal?.throwIfAborted();
    this.#signals.add(wire.signal);
    let call: Call | undefined;
    try {
      const described = await describeCall(wire, this.#parser);
      const isOwnHttp = described.kind === "http";
      if (isOwnHttp && isIgnored(wire.url, wire.method, ignoredPattern(this.#plan.ignoreHosts)))
        return Response.json({});
      if (this.#ended.has(sideOf(caller))) throw await setImmediate(runEnded());
      for (const guard of described.kind === "model" && !caller.judge ? this.guards : []) {
        const objection = guard(caller.agent);
        if (objection) throw await setImmediate(objection);
      }
      call = this.begin(described, caller);

      // A replayed call's other credentials matter only if something is to be recorded.
      if (this.#plan.goesLive.model || this.#plan.goesLive.world) noteHeaderCredentials(wire.headers);
      const handled = this.#askHandlers && (await this.#askHandlers(wire));
      if (handled) return await this.live.observe(call, wire, handled);
      if (caller.inTool && !isOwnHttp && !this.#plan.goesLive.model) {
        throw configError(
          `A replayed tool calls a model (${wire.url.pathname}), which only record, heal and live may do.`,
        );
      }
      if (caller.inTool || (isOwnHttp && hostPattern(this.#plan.allowHosts).test(addressOf(wire.url)))) {
        return await this.#passThrough(call, wire, caller);
      }
      return await (this.replay(call, wire.signal) ?? this.#goOn(call, wire));
    } catch (error) {
      if (!(error instanceof RetreadError)) throw error;
      this.refuse(call ?? caller, error);
      // A harness that retries for ever must still let the timeout fire.
      return setImmediate(refusalResponse(redact(error.message)));
    }
  }

  async #serve(call: Call, exchange: Exchange, signal: AbortSignal | null | undefined): Promise<Response> {
    const order = this.#order;
    const reply = this.player.answer(call, exchange);
    // A script that heals its own recording has to keep its place.
    const model = this.#standInFor(call);
    if (model?.answersJudges) askStandIn(model, call, this.#volatile);
    order.reach(exchange.index, "asked");
    if (exchange.after !== undefined) await order.turnOf(exchange);
    order.reach(exchange.index, "served");
    const onEnd = (): void => {
      call.endedAt = this.tick();
      order.reach(exchange.index, "read");
    };
    return toResponse(reply, { signal, onEnd, gate: (index) => order.gate(index) });
  }

  #goOn(call: Call, wire: WireRequest): Promise<Response> {
    const model = this.#standInFor(call);
    if (!model) return this.live.send(call, wire, this.#plan.spending);
    if (!call.protocol)
      throw configError(
        `A script or log cannot answer ${wire.method} ${wire.url.pathname}, because Retread does not know its protocol.`,
      );
    const reply = answerWith(askStandIn(model, call, this.#volatile), call, wire.url);
    call.endedAt = this.tick();
    return toResponse(reply, { signal: wire.signal, onEnd: () => undefined });
  }

  async #passThrough(call: Call, wire: WireRequest, { inTool }: Caller): Promise<Response> {
    if (inTool) this.calls.splice(this.calls.indexOf(call), 1);
    call.source = "passed-through";
    const response = await sendForReal(wire);
    call.reply = { status: response.status, headers: {}, frames: [] };
    return response;
  }

  #standInFor({ kind, judge }: Call): SessionPlan["model"] {
    const { model } = this.#plan;
    return kind === "model" && (!judge || model?.answersJudges) ? model : undefined;
  }
}

function runEnded(): Error {
  return new DOMException(
    "The run that this request belongs to has ended. A queue or timer that cases share sends for the case that started it: make one in each run.",
    "AbortError",
  );
}
