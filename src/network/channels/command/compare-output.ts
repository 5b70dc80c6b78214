import { Comparison } from "../../../cassette/volatile/comparison.ts";
import type { Declared } from "../../../cassette/volatile/spans.ts";
import type { Volatile } from "../../../cassette/volatile/volatile.ts";
import { requireLazily } from "../../../shared/lazy.ts";
import { shorten } from "../../../shared/text.ts";
import { textOf } from "./index.ts";
import type { Output } from "./types.ts";

/** How many of the lines that differ are tried against each other. */
const MOST_LINES = 60;
const MOST_DIFF_LINES = 40;

/** Compares a command's texts as requests are compared, so that the ids and ports in them are renamed. */
export class OutputComparer {
  readonly #volatile: Volatile;
  readonly #declared: Declared[];
  readonly #learns: boolean;

  constructor(volatile: Volatile, declared: Declared[], learns: boolean) {
    this.#volatile = volatile;
    this.#declared = declared;
    this.#learns = learns;
  }

  /** Whether two texts differ only in volatile values, which are then paired. */
  matches(stored: string, current: string): boolean {
    const comparison = new Comparison(this.#declared, this.#learns ? "all" : undefined);
    if (this.#volatile.compare(stored, current, comparison)) return false;
    this.#volatile.accept(comparison);
    return true;
  }

  /** As `matches`. Where the outputs differ in more, their ids are still paired line by line, as a later command may name one. */
  matchesOutput(stored: Output<string>, current: Output<string>): boolean {
    const streams = ([1, 2] as const).map((stream) => [textOf(stored, stream), textOf(current, stream)] as const);
    const differing = streams.filter(([then, now]) => !this.matches(then, now));
    for (const [then, now] of differing) {
      const [recorded, real] = [new Set(then.split("\n")), new Set(now.split("\n"))];
      const mayHoldId = (line: string): boolean => /\d|\w{6}/.test(line);
      const gone = [...recorded].filter((line) => !real.delete(this.#volatile.known.expand(line)) && mayHoldId(line));
      const come = [...real].filter(mayHoldId).slice(0, MOST_LINES);
      for (const line of gone.slice(0, MOST_LINES)) {
        const index = come.findIndex((other) => this.#pairsIds(line, other));
        if (index !== -1) come.splice(index, 1);
      }
    }
    return differing.length === 0;
  }

  #pairsIds(stored: string, current: string): boolean {
    const comparison = new Comparison(this.#declared, this.#learns ? "all" : undefined);
    if (this.#volatile.compare(stored, current, comparison) || comparison.pairs.size === 0) return false;
    this.#volatile.accept(comparison);
    return true;
  }
}

/** The lines that differ, marked `-` for the recording's and `+` for this run's. */
export function lineDiff(recorded: string, current: string): string {
  const { diffLines } = requireLazily<typeof import("diff")>("diff");
  const changes = diffLines(recorded, current, { maxEditLength: 500 }) ?? [
    { removed: true, added: false, value: recorded },
    { removed: false, added: true, value: current },
  ];
  const lines = changes
    .filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) =>
      value
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => `${added ? "+" : "-"} ${line}`),
    );
  const more = lines.length > MOST_DIFF_LINES ? [`… and ${lines.length - MOST_DIFF_LINES} more lines`] : [];
  return [...lines.slice(0, MOST_DIFF_LINES).map((line) => shorten(line, 300)), ...more].join("\n");
}
