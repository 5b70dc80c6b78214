import type { Declared } from "./spans.ts";

/** One comparison of a recorded request with this run's. What it proposes counts only once it is accepted. */
export class Comparison {
  /** The caller's `volatile` patterns. */
  readonly declared: Declared[];
  /** `all` in the check replay. `ids` for a log, which has no second run to show what is volatile. */
  readonly learn: "all" | "ids" | undefined;
  readonly pairs = new Map<string, string>();
  readonly learnedIds: string[] = [];
  /** Run when the comparison is accepted. */
  readonly onAccept: (() => void)[] = [];
  /** How many values had to be learned. */
  learned = 0;

  constructor(declared: Declared[], learn?: "all" | "ids") {
    this.declared = declared;
    this.learn = learn;
  }
}
