import { asCall } from "../as-call.ts";
import { Conversations } from "../steps/conversations.ts";
import type { Call, Exchange, Traffic } from "../types.ts";

/** Finds the exchange that a request which matches none was meant to be. */
export class NearestFinder {
  readonly #conversationOf = new Map<Exchange, object>();
  /** For each exchange, the number of its step, or of the step that follows it. Counted from 1. */
  readonly stepOf = new Map<Exchange, number>();

  constructor(exchanges: readonly Exchange[]) {
    for (const judge of [undefined, true]) {
      const conversations = new Conversations();
      for (const exchange of exchanges.filter((candidate) => candidate.judge === judge)) {
        this.stepOf.set(exchange, conversations.steps.length + 1);
        if (exchange.protocol) this.#conversationOf.set(exchange, conversations.add(asCall(exchange)));
      }
    }
  }

  /** `continues` is the exchange that answered the previous call of the same conversation, if there was one. */
  find(call: Call, unserved: Iterable<Exchange>, continues: Exchange | undefined): Exchange | undefined {
    const next = new Map<object, Exchange>();
    for (const exchange of unserved) {
      const conversation = this.#conversationOf.get(exchange) ?? exchange;
      const isAlike = exchange.channel === call.channel && exchange.kind === call.kind && exchange.judge === call.judge;
      if (isAlike && !next.has(conversation)) next.set(conversation, exchange);
    }
    if (continues) return next.get(this.#conversationOf.get(continues) ?? continues);
    if (next.size <= 1) return [...next.values()][0];

    const words = wordsOf(call);
    let [nearest, least]: [Exchange | undefined, number] = [undefined, Infinity];
    for (const exchange of next.values()) {
      const recorded = wordsOf(exchange);
      const shared = [...recorded].filter((word) => words.has(word)).length;
      const distance = recorded.size + words.size - 2 * shared;
      if (distance < least) [nearest, least] = [exchange, distance];
    }
    return nearest;
  }
}

function wordsOf({ request, agent }: Traffic): Set<string> {
  return new Set(JSON.stringify([request, agent]).match(/[\p{L}\p{N}]+/gu));
}
