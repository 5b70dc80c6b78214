import { mapStrings } from "../../shared/json.ts";
import { decodeReply } from "../decode-reply.ts";
import { historyKeyOf } from "../format/request-delta.ts";
import { loadReply, modelOf } from "../format/stored-reply.ts";
import { REDACTED } from "../redact.ts";
import { rewriteReply } from "../rewrite-reply.ts";
import type { Call, Cassette, Exchange, Reply, Traffic } from "../types.ts";
import { Attempt, type Volatile } from "../volatile/volatile.ts";
import { Comparer } from "./compare.ts";
import { dropFields } from "./drop-fields.ts";

/** Serves each of a cassette's recordings once, to the request that matches it. */
export class Player {
  readonly comparer: Comparer;
  readonly unserved: Set<Exchange>;
  readonly #volatile: Volatile;
  readonly #holdsPlaceholders: boolean;
  /** The unserved recordings that could match a request of each shape, in recorded order. */
  readonly #byShape = new Map<string, Set<Exchange>>();

  constructor(
    cassette: Cassette | undefined,
    serves: (exchange: Exchange) => boolean,
    volatile: Volatile,
    dropped: string[],
  ) {
    this.comparer = new Comparer(volatile);
    this.unserved = new Set(cassette?.exchanges.filter(serves));
    this.#volatile = volatile;
    this.#holdsPlaceholders = cassette?.text.includes("{{retread:") ?? false;
    for (const exchange of this.unserved) {
      dropFields(exchange.request.body, dropped);
      const shape = shapeOf(exchange);
      this.#byShape.set(shape, (this.#byShape.get(shape) ?? new Set<Exchange>()).add(exchange));
    }
  }

  /** The recording that `call` matches. With `learn`, it may also differ in ids and times, which are then volatile. */
  match(call: Call, learn: boolean): Exchange | undefined {
    const candidates = this.#byShape.get(shapeOf(call)) ?? [];
    for (const sameAgent of [true, false]) {
      for (const exchange of candidates) {
        if ((exchange.agent === call.agent) !== sameAgent) continue;
        const attempt = new Attempt();
        if (this.#matches(exchange, call, attempt)) return this.take(exchange, attempt);
      }
    }
    if (!learn) return undefined;
    const [closest] = [...candidates]
      .map((exchange) => ({ exchange, attempt: new Attempt("all") }))
      .filter(({ exchange, attempt }) => this.#matches(exchange, call, attempt))
      .sort((a, b) => a.attempt.learned - b.attempt.learned);
    return closest && this.take(closest.exchange, closest.attempt);
  }

  take(exchange: Exchange, attempt: Attempt): Exchange {
    this.#volatile.accept(attempt);
    this.unserved.delete(exchange);
    this.#byShape.get(shapeOf(exchange))!.delete(exchange);
    return exchange;
  }

  /** Gives `call` the reply of `exchange`, with this run's paths and ids in it. */
  answer(call: Call, exchange: Exchange): Reply {
    const { protocol } = exchange;
    const { known, renamings } = this.#volatile;
    let reply = loadReply(exchange.reply);
    if (this.#holdsPlaceholders) reply = expand(reply, (text) => known.expand(text));
    let decoded = protocol && decodeReply(protocol, reply);
    // The decoded reply has its deltas joined, so looking there spares most replies the rewriting of every frame.
    if (
      renamings.pairs.size > 0 &&
      (!decoded || renamings.toCurrent(JSON.stringify([decoded, reply.shortcut])).length > 0)
    ) {
      reply = rewriteReply(reply, protocol, renamings.toCurrent);
      decoded = protocol && decodeReply(protocol, reply);
    }
    call.source = "cassette";
    call.exchange = exchange;
    call.reply = reply;
    call.decoded = decoded;
    call.timing = exchange.timing;
    return reply;
  }

  /** No volatile value, declared or learned, lets one model's name stand for another's. */
  #matches(exchange: Exchange, call: Call, attempt: Attempt): boolean {
    if (this.comparer.difference(exchange, call, attempt)) return false;
    const recorded = modelOf(exchange);
    return this.#volatile.known.expand(recorded) === modelOf(call) || recorded.includes(REDACTED);
  }
}

function shapeOf(traffic: Traffic): string {
  const history = (traffic.request.body as Record<string, unknown> | null | undefined)?.[historyKeyOf(traffic)];
  return `${traffic.judge} ${traffic.kind} ${Array.isArray(history) ? history.length : 0}`;
}

/** A placeholder is always whole within one frame, so the frames need no parsing. */
function expand(reply: Reply, expandText: (text: string) => string): Reply {
  const { headers, frames, shortcut, bytes } = reply;
  return {
    ...reply,
    ...mapStrings({ headers, frames, shortcut }, expandText),
    bytes: bytes && Buffer.from(expandText(Buffer.from(bytes).toString("latin1")), "latin1"),
  };
}
