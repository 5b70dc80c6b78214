import { modelOf } from "../../cassette/format/stored-reply.ts";
import { asCall } from "../../cassette/as-call.ts";
import { changedRequest, type DivergenceError, otherModel, unrecorded, unused } from "../../cassette/match/explain.ts";
import { NearestFinder } from "../../cassette/match/nearest.ts";
import type { Player } from "../../cassette/match/player.ts";
import { Conversations } from "../../cassette/steps/conversations.ts";
import type { Call, Exchange } from "../../cassette/types.ts";
import { Attempt, type Volatile } from "../../cassette/volatile/volatile.ts";

/** Deals with the requests that match no recording: says how they differ or, in `ablate`, answers them anyway. */
export class Misses {
  /** How many more characters the off-policy requests held than the recorded ones. */
  charsDelta = 0;
  readonly #player: Player;
  readonly #exchanges: Exchange[];
  readonly #calls: Call[];
  readonly #nearest: NearestFinder;
  readonly #conversations = { agent: new Conversations(), judge: new Conversations() };
  readonly #read = new Set<Call>();

  constructor(player: Player, exchanges: Exchange[], calls: Call[]) {
    this.#player = player;
    this.#exchanges = exchanges;
    this.#calls = calls;
    this.#nearest = new NearestFinder(exchanges);
  }

  explain(call: Call, learning: boolean): DivergenceError {
    const nearest = this.#nearestTo(call);
    const difference =
      nearest && this.#player.comparer.difference(nearest, call, new Attempt(learning ? "all" : undefined));
    const isElsewhere =
      call.kind !== "model" && ["method", "URL"].includes(String(difference?.path[0])) && !sameHost(call, nearest);
    if (nearest && modelOf(nearest) !== modelOf(call) && !difference)
      return otherModel(call, nearest, this.#nearest.stepOf.get(nearest)!);
    if (!nearest || !difference || isElsewhere) {
      const recordings = this.#exchanges.filter(({ kind, judge }) => kind === call.kind && judge === call.judge).length;
      return unrecorded(call, this.#conversationsOf(call).steps.length + 1, recordings);
    }
    const step = this.#nearest.stepOf.get(nearest)!;
    return modelOf(nearest) === modelOf(call)
      ? changedRequest(call, step, difference, this.#calls)
      : otherModel(call, nearest, step);
  }

  /** The recording to serve off-policy. A reply fits only the same model, protocol and choice of streaming. */
  ablate(call: Call, volatile: Volatile): Exchange | undefined {
    const nearest = this.#nearestTo(call);
    if (!nearest || nearest.protocol !== call.protocol || modelOf(nearest) !== modelOf(call)) return undefined;
    if (asCall(nearest).head?.stream !== call.head?.stream) return undefined;
    const attempt = new Attempt();
    this.#player.comparer.pairIds(nearest, call, attempt);
    const recorded = volatile.known.expand(JSON.stringify(nearest.request.body ?? ""));
    this.charsDelta += JSON.stringify(call.request.body ?? "").length - recorded.length;
    call.offPolicy = true;
    return this.#player.take(nearest, attempt);
  }

  explainUnused(exchanges: Exchange[]): DivergenceError {
    return unused(exchanges, this.#nearest.stepOf.get(exchanges[0]!)!);
  }

  #nearestTo(call: Call): Exchange | undefined {
    const continues = call.protocol && this.#conversationsOf(call).continuedBy(call)?.call.exchange;
    return this.#nearest.find(call, this.#player.unserved, continues);
  }

  /** This run's conversations so far. */
  #conversationsOf({ judge }: Call): Conversations {
    for (const call of this.#calls) {
      if (!call.protocol || !call.reply || this.#read.has(call)) continue;
      this.#read.add(call);
      this.#conversations[call.judge ? "judge" : "agent"].add(call);
    }
    return this.#conversations[judge ? "judge" : "agent"];
  }
}

function sameHost(call: Call, exchange: Exchange | undefined): boolean {
  return (
    call.kind === "http" && URL.parse(call.request.url)?.hostname === URL.parse(exchange?.request.url ?? "")?.hostname
  );
}
