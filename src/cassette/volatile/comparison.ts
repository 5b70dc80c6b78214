import { Proposals } from "../../secrets/read-secret.ts";
import type { Declared } from "./spans.ts";

/** One comparison of a recorded request with this run's. What it proposes counts only once it is accepted. */
export class Comparison {
  /** The caller's `volatile` patterns. */
  readonly declared: Declared[];
  /** `all` in the check replay. `ids` for a log, which has no second run to show what is volatile. */
  readonly learn: "all" | "ids" | undefined;
  readonly pairs = new Map<string, string>();
  readonly secrets: Proposals;
  readonly learnedIds: string[] = [];
  /** Run when the comparison is accepted. */
  readonly onAccept: (() => void)[] = [];
  /** How many values had to be learned. */
  learned = 0;

  constructor(declared: Declared[], learn?: "all" | "ids", secrets: Proposals = new Proposals()) {
    this.secrets = secrets;
    this.declared = declared;
    this.learn = learn;
  }

  /** A comparison that starts from this one's pairs, and leaves it as it is. */
  fork(): Comparison {
    const fork = new Comparison(this.declared);
    for (const [value, name] of this.secrets.names) fork.secrets.add(name, value);
    for (const [recorded, current] of this.pairs) fork.pairs.set(recorded, current);
    return fork;
  }

  /** Compares one part, and keeps what that proposes only if the part matches. */
  attempt(matches: (attempt: Comparison) => boolean): boolean {
    const attempt = this.fork();
    if (!matches(attempt)) return false;
    for (const [recorded, current] of attempt.pairs) this.pairs.set(recorded, current);
    for (const [value, name] of attempt.secrets.names) this.secrets.add(name, value);
    for (const work of attempt.onAccept) this.onAccept.push(work);
    return true;
  }
}
