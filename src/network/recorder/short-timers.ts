import { performance } from "node:perf_hooks";
import { setImmediate, setTimeout } from "node:timers/promises";

/** A timer that is longer than this is taken for a timeout or for work in the background, and is not waited for. */
const LONGEST_TIMER_MS = 250;
/** Timers may set further timers without end. */
const LONGEST_WAIT_MS = 1000;

/** The short timers that a harness has set. One that is still running when the harness returns may yet send a call. */
export class ShortTimers {
  readonly #running = new Set<object>();

  add(timer: object, delayMs: unknown): void {
    if (!(Number(delayMs) > LONGEST_TIMER_MS)) this.#running.add(timer);
  }

  delete(timer: unknown): void {
    this.#running.delete(timer as object);
  }

  /** Resolves when those timers have fired, and whatever they started at once has had its turn. */
  async settle(): Promise<void> {
    const until = performance.now() + LONGEST_WAIT_MS;
    // An SDK sends a request some ticks after it is called.
    await setImmediate();
    const isRunning = (timer: Partial<NodeJS.Timeout>): boolean => timer.hasRef?.() !== false;
    while (this.#running.size > 0 && [...this.#running].some(isRunning) && performance.now() < until) {
      await setTimeout(5);
      await setImmediate();
    }
  }
}
