import type { Declared } from "./spans.ts";

/** One comparison of a recorded request with this run's. What it proposes counts only once it is accepted. */
export class Comparison {
  /** The caller's `volatile` patterns. */
  readonly declared: Declared[];
  /** `all` in the check replay. `ids` for a log, which has no second run to show what is volatile. */
  readonly learn: "all" | "ids" | undefined;
  readonly pairs = new Map<string, string>();
  /** For each value that this run shows for the first time in a secret's place, the name of that secret. */
  readonly secrets: Map<string, string>;
  readonly learnedIds: string[] = [];
  /** Run when the comparison is accepted. */
  readonly onAccept: (() => void)[] = [];
  /** How many values had to be learned. */
  learned = 0;

  constructor(declared: Declared[], learn?: "all" | "ids", secrets = new Map<string, string>()) {
    this.secrets = secrets;
    this.declared = declared;
    this.learn = learn;
  }
}
