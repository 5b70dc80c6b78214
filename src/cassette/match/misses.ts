import { asCall } from "../as-call.ts";
import { modelOf } from "../channel.ts";
import { Conversations } from "../steps/conversations.ts";
import type { Call, Exchange, Traffic } from "../types.ts";
import { type Volatile } from "../volatile/volatile.ts";
import { Comparison } from "../volatile/comparison.ts";
import type { Difference } from "./compare.ts";
import { changedRequest, type DivergenceError, otherModel, outOfOrder, unrecorded, unused } from "./explain.ts";
import { NearestFinder } from "./nearest.ts";
import type { Player } from "./player.ts";

/** Deals with the requests that match no exchange: says how they differ or, in `ablate`, answers them anyway. */
export class Misses {
  readonly #player: Player;
  readonly #volatile: Volatile;
  readonly #exchanges: readonly Exchange[];
  readonly #calls: readonly Call[];
  readonly #nearest: NearestFinder;
  readonly #conversations = { agent: new Conversations(), judge: new Conversations() };
  readonly #read = new Set<Call>();

  constructor(player: Player, volatile: Volatile, exchanges: readonly Exchange[], calls: readonly Call[]) {
    this.#player = player;
    this.#volatile = volatile;
    this.#exchanges = exchanges;
    this.#calls = calls;
    this.#nearest = new NearestFinder(exchanges);
  }

  explain(call: Call, learning: boolean): DivergenceError {
    const nearest = this.#nearestTo(call);
    const comparison = new Comparison(call.rules.declared, learning ? "all" : undefined);
    const difference = nearest && this.#player.comparer.difference(nearest, call, comparison);
    const step = nearest && this.#nearest.stepOf.get(nearest)!;
    if (nearest && modelOf(nearest) !== modelOf(call)) return otherModel(call, nearest, step!);
    if (nearest && difference && !goesElsewhere(call, nearest, difference)) {
      return changedRequest(call, step!, difference, this.#calls, this.#volatile.bindings);
    }
    const alike = this.#exchanges.filter(({ kind, judge }) => kind === call.kind && judge === call.judge);
    return unrecorded(call, this.#conversationsOf(call).steps.length + 1, alike.length);
  }

  /** The exchange to serve off-policy. A reply fits only the same model, protocol and choice of streaming. */
  ablate(call: Call): Exchange | undefined {
    const nearest = this.#nearestTo(call);
    if (!nearest || nearest.protocol !== call.protocol || modelOf(nearest) !== modelOf(call)) return undefined;
    if (asCall(nearest).head?.stream !== call.head?.stream) return undefined;
    const comparison = new Comparison(call.rules.declared);
    this.#player.comparer.pairIds(nearest, call, comparison);
    return this.#player.take(nearest, comparison);
  }

  explainOrder(early: Exchange, skipped: Exchange): DivergenceError {
    return outOfOrder(early, skipped, this.#nearest.stepOf.get(skipped)!);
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

/** A call to another host, tool or provider endpoint is a new call, and not a changed one. */
function goesElsewhere(call: Call, nearest: Exchange, { isOutsideBody, path }: Difference): boolean {
  const target = ({ kind, channel, request }: Traffic): string =>
    (kind === "other" && channel.host?.(request)) || channel.label(request);
  return call.kind !== "model" && isOutsideBody === true && path.length === 1 && target(call) !== target(nearest);
}
