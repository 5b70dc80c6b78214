import { setTimeout } from "node:timers/promises";
import { type Exchange, isBilled } from "../../cassette/types.ts";

/** An early call waits in steps, so that a busy machine, on which everything is late, gives it more time. */
const STEP_MS = 100;
const LEAST_PATIENCE_MS = 3000;
/** How many times slower than in the recording the harness may be in getting to the other call. */
const SLOWDOWN = 5;

/** A call that changes something: other HTTP that is not a read, or a replayed tool. */
export function isEffect(exchange: Exchange): boolean {
  return !isBilled(exchange) && !exchange.channel.isRead(exchange.request);
}

/** Keeps each effect in its recorded place against every call that it did not overlap. */
export class EffectOrder {
  /** What a later call may have to wait for, with the one that was answered first at the end. */
  readonly #all: Exchange[];
  readonly #effects: Exchange[];
  readonly #served = new Set<Exchange>();
  readonly #patienceMs: number;
  #wake: (() => void)[] = [];
  #isAbandoned = false;

  /** `required` are the exchanges that the run has to ask for, in recorded order. */
  constructor(required: Exchange[]) {
    this.#all = required.toSorted((a, b) => firstAfter(b) - firstAfter(a));
    this.#effects = this.#all.filter(isEffect);
    this.#patienceMs = LEAST_PATIENCE_MS + SLOWDOWN * longestPause(required);
  }

  /** An exchange that has to be served before this one, and has not been. */
  blockerOf(exchange: Exchange): Exchange | undefined {
    if (this.#isAbandoned) return undefined;
    const waiting = isEffect(exchange) ? this.#all : this.#effects;
    while (waiting.length > 0 && this.#served.has(waiting.at(-1)!)) waiting.pop();
    const first = waiting.at(-1);
    // The checks come after all of the harness's calls, and one that it left out has already failed the trial.
    return first && first.judge === exchange.judge && firstAfter(first) <= exchange.index ? first : undefined;
  }

  /** Waits for the exchanges that come before this one. Gives the one that never came, if any. */
  async turnOf(exchange: Exchange): Promise<Exchange | undefined> {
    let steps = 0;
    while (this.blockerOf(exchange) && steps * STEP_MS < this.#patienceMs) {
      const step = new AbortController();
      this.#wake.push(() => step.abort());
      // Any call that is served shows that the harness is still getting on.
      steps = await setTimeout(STEP_MS, steps + 1, step).catch(() => 0);
    }
    return this.blockerOf(exchange);
  }

  noteServed(exchange: Exchange): void {
    this.#served.add(exchange);
    this.#wakeAll();
  }

  abandon(): void {
    this.#isAbandoned = true;
    this.#wakeAll();
  }

  #wakeAll(): void {
    if (this.#wake.length > 0) for (const wake of this.#wake.splice(0)) wake();
  }
}

/** The number of the first exchange that began after this one was answered. */
function firstAfter({ index, overlaps = 0 }: Exchange): number {
  return index + overlaps + 1;
}

/** The longest that the recorded harness took from a reply to its next call. */
function longestPause(exchanges: Exchange[]): number {
  let [longest, lastEnd] = [0, 0];
  for (const { timing } of exchanges) {
    if (!timing) continue;
    longest = Math.max(longest, timing.startMs - lastEnd);
    lastEnd = timing.startMs + timing.durationMs;
  }
  return longest;
}
