import { type Finder, withoutOverlaps } from "../../shared/edits.ts";
import { type Loaded, modelOf } from "../channel.ts";
import { historyOf } from "../format/request-delta.ts";
import type { Call, Cassette, Exchange, Traffic } from "../types.ts";
import { type Volatile } from "../volatile/volatile.ts";
import { Comparison } from "../volatile/comparison.ts";
import { Comparer } from "./compare.ts";

/** Beyond this many candidates, as with sub-agents that share a long prompt, each first gets a quicker look. */
const FEW = 4;

/** Serves each of a cassette's exchanges once, to the request that matches it. */
export class Player {
  readonly comparer: Comparer;
  readonly #unserved: Set<Exchange>;
  readonly #volatile: Volatile;
  readonly #holdsPlaceholders: boolean;
  readonly #holdsSecrets: boolean;
  /** Some model calls were recorded without a protocol, which may be known by now. */
  readonly #holdsUnreadCalls: boolean;
  /** The unserved exchanges that could match a request of each shape, in recorded order. */
  readonly #byShape = new Map<string, Set<Exchange>>();

  constructor(cassette: Cassette | undefined, serves: (exchange: Exchange) => boolean, volatile: Volatile) {
    this.comparer = new Comparer(volatile);
    this.#unserved = new Set(cassette?.exchanges.filter(serves));
    this.#volatile = volatile;
    this.#holdsPlaceholders = cassette?.hasPlaceholders ?? false;
    this.#holdsSecrets = cassette?.secrets !== undefined;
    this.#holdsUnreadCalls = cassette?.exchanges.some(({ kind, protocol }) => kind === "model" && !protocol) ?? false;
    for (const exchange of this.#unserved) {
      const shape = shapeOf(exchange);
      this.#byShape.set(shape, (this.#byShape.get(shape) ?? new Set<Exchange>()).add(exchange));
    }
  }

  get unserved(): ReadonlySet<Exchange> {
    return this.#unserved;
  }

  /** The exchange that `call` matches. With `learn`, it may also differ in ids and times, which are then volatile. */
  match(call: Call, learn: boolean): Exchange | undefined {
    const candidates = this.#candidatesFor(call);
    let tried = 0;
    for (const sameAgent of [true, false]) {
      for (const exchange of candidates) {
        if ((exchange.agent === call.agent) !== sameAgent) continue;
        if (++tried > FEW && this.comparer.hasOtherHistory(exchange, call)) continue;
        const comparison = new Comparison(call.rules.declared);
        if (this.#matches(exchange, call, comparison)) return this.take(exchange, comparison);
      }
    }
    if (!learn) return undefined;
    const [closest] = [...candidates]
      .filter(({ spare }) => !spare)
      .filter((exchange, index) => index < FEW || !this.comparer.hasOtherHistory(exchange, call, "all"))
      .map((exchange) => ({ exchange, comparison: new Comparison(call.rules.declared, "all") }))
      .filter(({ exchange, comparison }) => this.#matches(exchange, call, comparison))
      .sort((a, b) => a.comparison.learned - b.comparison.learned);
    return closest && this.take(closest.exchange, closest.comparison);
  }

  /** Whether an unserved exchange matches `call`. Nothing is served. */
  holds(call: Call): boolean {
    const candidates = [...this.#candidatesFor(call)];
    return candidates.some((exchange) => this.#matches(exchange, call, new Comparison(call.rules.declared)));
  }

  take(exchange: Exchange, comparison: Comparison): Exchange {
    this.#volatile.accept(comparison);
    this.#unserved.delete(exchange);
    this.#byShape.get(shapeOf(exchange))!.delete(exchange);
    return exchange;
  }

  /** The reply of `exchange`, with this run's paths, ids and secrets in it. */
  replyOf(exchange: Exchange): Loaded {
    const { known, renamings, bindings } = this.#volatile;
    const ids = renamings.pairs.size > 0 ? renamings.toCurrent : undefined;
    const both: Finder = (text) => withoutOverlaps([...bindings.expand(text), ...(ids?.(text) ?? [])]);
    const holdsSecrets = this.#holdsSecrets && JSON.stringify(exchange.reply).includes("[retread:");
    return exchange.channel.load(exchange, {
      expand: this.#holdsPlaceholders ? (text) => known.expandReply(text) : undefined,
      rename: holdsSecrets ? both : ids,
    });
  }

  #candidatesFor(call: Call): Iterable<Exchange> {
    const alike = this.#byShape.get(shapeOf(call)) ?? [];
    if (!this.#holdsUnreadCalls || !call.protocol) return alike;
    return new Set([...alike, ...(this.#byShape.get(shapeOf({ ...call, protocol: undefined })) ?? [])]);
  }

  /** No volatile value, declared or learned, lets one model's name stand for another's. */
  #matches(exchange: Exchange, call: Call, comparison: Comparison): boolean {
    if (this.comparer.difference(exchange, call, comparison)) return false;
    const recorded = modelOf(exchange);
    return this.#volatile.known.expand(recorded) === modelOf(call) || recorded.includes("[retread:");
  }
}

function shapeOf(traffic: Traffic): string {
  return `${traffic.judge} ${traffic.channel.name} ${traffic.kind} ${historyOf(traffic).length}`;
}
