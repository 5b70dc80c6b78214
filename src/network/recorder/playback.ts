import type { DivergenceError } from "../../cassette/match/explain.ts";
import { Misses } from "../../cassette/match/misses.ts";
import { Player } from "../../cassette/match/player.ts";
import { type Call, type Exchange, isBilled } from "../../cassette/types.ts";
import type { Volatile } from "../../cassette/volatile/volatile.ts";
import type { CallLog } from "./call-log.ts";
import { RecordedOrder } from "./recorded-order.ts";
import type { Outgoing, Routing } from "./types.ts";

/** Plays a cassette to one execution: which exchanges are left, and when each reply may go out. */
export class Playback {
  readonly #routing: Routing;
  readonly #volatile: Volatile;
  readonly #log: CallLog;
  readonly #player: Player;
  readonly #order: RecordedOrder;
  #misses: Misses | undefined;
  #hasLeft = false;

  constructor(routing: Routing, volatile: Volatile, log: CallLog) {
    this.#routing = routing;
    this.#volatile = volatile;
    this.#log = log;
    const isPlayed = (exchange: Exchange): boolean => (isBilled(exchange) ? routing.billed : routing.other).replay;
    this.#player = new Player(routing.cassette, isPlayed, volatile);
    this.#order = new RecordedOrder(this.#player.unserved);
  }

  get unserved(): ReadonlySet<Exchange> {
    return this.#player.unserved;
  }

  /** Whether a call has gone past the cassette, as in `heal`. */
  get hasLeft(): boolean {
    return this.#hasLeft;
  }

  match(call: Call): Exchange | undefined {
    return this.#player.match(call, this.#routing.onMismatch === "learn");
  }

  /** The exchange that answers a changed model request off-policy. */
  nearest(call: Call): Exchange | undefined {
    const exchange = this.#explainer().ablate(call);
    if (exchange) this.#log.settle(call, { offPolicy: true });
    return exchange;
  }

  async serve<Result extends object>(
    call: Call,
    exchange: Exchange,
    outgoing: Outgoing<unknown, Result>,
  ): Promise<Result> {
    const order = this.#order;
    const { index, timing, after, gates } = exchange;
    const { reply, decoded, isIncomplete } = this.#player.replyOf(exchange);
    this.#log.settle(call, { source: "cassette", exchange, reply, decoded, isIncomplete, timing });
    order.reach(index, "asked");
    if (after !== undefined) await order.turnOf(exchange);
    order.reach(index, "served");
    const awaited = gates && new Map(gates);
    return outgoing.deliver(reply, {
      gate: awaited && ((frame) => (awaited.has(frame) ? order.gate(awaited.get(frame)!) : undefined)),
      onEnd: () => {
        this.#log.settle(call, { endedAt: this.#log.tick() });
        order.reach(index, "read");
      },
    });
  }

  /** Notes that the run no longer follows the cassette, so that no reply waits for its recorded turn. */
  leave(): void {
    this.#hasLeft = true;
    this.#order.abandon();
  }

  explainMiss(call: Call): DivergenceError {
    return this.#explainer().explain(call, this.#routing.onMismatch === "learn");
  }

  explainUnused(exchanges: Exchange[]): DivergenceError {
    return this.#explainer().explainUnused(exchanges);
  }

  #explainer(): Misses {
    const exchanges = this.#routing.cassette?.exchanges ?? [];
    return (this.#misses ??= new Misses(this.#player, this.#volatile, exchanges, this.#log.calls));
  }
}
