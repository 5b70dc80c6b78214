import type { TestCase, TestModule } from "vitest/node";
import { count } from "../shared/text.ts";

const INTERVAL_MS = 10_000;

/** Tells how far a paid run has come, also where Vitest's own live summary is off, as in CI. */
export class Progress {
  readonly #print: (line: string) => void;
  readonly #waiting = new Set<string>();
  #done = 0;
  #failed = 0;
  #tokens = 0;
  #printedAt = Date.now();

  constructor(print: (line: string) => void) {
    this.#print = print;
  }

  add(module: TestModule): void {
    for (const test of module.children.allTests()) if (test.options.mode === "run") this.#waiting.add(test.id);
  }

  finish(test: TestCase): void {
    if (!this.#waiting.delete(test.id)) return;
    const results = test.meta().retreadResults ?? [];
    this.#done++;
    if (results.some(({ failureClass }) => failureClass)) this.#failed++;
    for (const trial of results.flatMap(({ trials }) => trials)) this.#tokens += trial.tokensSpent;
    if (Date.now() - this.#printedAt < INTERVAL_MS) return;
    this.#printedAt = Date.now();
    const total = count(this.#done + this.#waiting.size, "case");
    this.#print(
      `Retread: ${this.#done} of ${total} found so far, ${this.#failed} failed, ${count(this.#tokens, "token")} spent`,
    );
  }
}
