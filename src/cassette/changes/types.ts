import type { DivergenceError } from "../match/explain.ts";

/** How `retread accept` treats each kind of change: it takes it unasked, only by its id, or not at all. */
export const ACCEPTED = {
  instructions: "unasked",
  tools: "unasked",
  settings: "unasked",
  /** A member that the history's messages have gained, as after an SDK upgrade. */
  field: "by id",
  result: "by id",
  history: "by id",
  model: "never",
  judge: "never",
  /** A call that is extra, unused or out of order, or that no recorded reply fits. */
  calls: "never",
} as const;

export type ChangeKind = keyof typeof ACCEPTED;

/** The part of a request, or of a run, that a change is in. */
export interface Place {
  kind: ChangeKind;
  /** In words: `the system prompt`, `the result of get_order`. */
  where: string;
}

/** One way in which a run differs from its recording. It holds no secret, and no value that this run made. */
export interface Change extends Place {
  /** The same on every machine, whichever cases ran. */
  id: string;
  /** `-` lines as recorded, `+` lines as they are now. */
  diff: string;
}

/** A change as one trial found it. */
export interface FoundChange extends Change {
  /** What an acceptance must hold. Each entry has the digests of hunks that came together, with spaces between. */
  hunks: string[];
  /** All of a `diff` that is cut short. Of a worker's results that share one, only the first keeps it. */
  wholeDiff?: string;
  /** Tells which whole diff it is, also where another result keeps the text. */
  wholeDiffDigest?: string;
}

/** How a request differs from the exchange that answered it. */
export interface Drift {
  /** Those that nobody has accepted. */
  readonly changes: readonly FoundChange[];
  /** The names of the acceptances that cover the rest. */
  readonly acceptances: readonly string[];
  /** For an execution's first request with such a change: the first place where it differs. */
  readonly explanation?: DivergenceError;
}

/** One edited sentence, line or value, in the form that a cassette would hold. A side that lacks it has no text. */
export interface Hunk {
  recorded?: string;
  current?: string;
  /** The words that went and came, without what surrounds them. */
  edit: string;
  /** Tells this place from another that reads the same. */
  anchor: string;
}
