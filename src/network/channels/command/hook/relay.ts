import { setTimeout } from "node:timers/promises";
import type { Output } from "../types.ts";
import type { Slot } from "./slot.ts";

/** A harness that joins the two streams sees their order only if it can read one before the other comes. */
const SWITCH = { pauseMs: 15, mostPauses: 40 };
/** With more than this waiting, the command waits too, as it would for a slow reader. */
const MOST_WAITING = 2 ** 20;

/** Has the shell's relay write output to the harness, one piece after another. */
export class Relay {
  readonly #slot: Slot;
  readonly #waiting: Output<Buffer[]> = [];
  #size = 0;
  #work: Promise<void> = Promise.resolve();
  #onDone: (hasWorked: boolean) => void = () => {};
  hasWritten = false;
  #isGone = false;
  #last: number | undefined;
  #pauses = 0;

  constructor(slot: Slot) {
    this.#slot = slot;
    slot.from("done").on("data", (code: Buffer) => this.#onDone(code.toString() === "0\n"));
    slot.from("done").on("close", () => {
      this.#isGone = true;
      this.#onDone(false);
    });
  }

  write(output: Output): void {
    for (const [stream, piece] of output) {
      if (piece.length === 0) continue;
      if ((this.#size += piece.length) > MOST_WAITING) this.#slot.from(`${stream}`).pause();
      if (this.#waiting.at(-1)?.[0] === stream) this.#waiting.at(-1)![1].push(piece);
      else {
        this.#waiting.push([stream, [piece]]);
        void this.#then(() => this.#writeNext());
      }
    }
  }

  /** Resolves when all that came before has been written. */
  flush(): Promise<void> {
    return this.#work;
  }

  order(order: "kill" | "end"): Promise<void> {
    return this.#then(() => this.#send(order));
  }

  #then(next: () => Promise<unknown>): Promise<void> {
    return (this.#work = this.#work.then(next).then(() => undefined));
  }

  async #writeNext(): Promise<void> {
    const stream = this.#waiting[0]![0];
    if (this.#last && this.#last !== stream && this.#pauses++ < SWITCH.mostPauses) await setTimeout(SWITCH.pauseMs);
    this.#last = stream;
    const piece = Buffer.concat(this.#waiting.shift()![1]);
    this.#slot.put(piece);
    // A harness that has closed its end means the command to find it closed.
    if (!(await this.#send(String(stream)))) this.#slot.from(`${stream}`).destroy();
    this.hasWritten = true;
    this.#size -= piece.length;
    if (this.#size <= MOST_WAITING) for (const name of ["1", "2"] as const) this.#slot.from(name).resume();
  }

  #send(order: string): Promise<boolean> {
    if (this.#isGone) return Promise.resolve(false);
    this.#slot.tell("relay", `${order}\n`);
    return new Promise((resolve) => (this.#onDone = resolve));
  }
}
