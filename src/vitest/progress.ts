import type { TestCase, TestModule } from "vitest/node";
import { count } from "../shared/text.ts";

const INTERVAL_MS = 10_000;

/** Tells how far a paid run has come, also where Vitest's own live summary is off, as in CI. */
export class Progress {
  readonly #print: (line: string) => void;
  readonly #waiting = new Set<string>();
  #unloadedFiles: number;
  #done = 0;
  #failed = 0;
  #tokens = 0;
  #printedAt = Date.now();

  constructor(files: number, print: (line: string) => void) {
    this.#unloadedFiles = files;
    this.#print = print;
  }

  add(module: TestModule): void {
    this.#unloadedFiles--;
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
    const files = this.#unloadedFiles > 0 ? ` and ${count(this.#unloadedFiles, "more file")}` : "";
    const done = `${count(this.#done, "case")} done (${this.#failed} failed)`;
    this.#print(`Retread: ${done}, ${this.#waiting.size}${files} to go, ${count(this.#tokens, "token")} spent`);
  }
}
