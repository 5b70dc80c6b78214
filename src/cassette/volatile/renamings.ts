import type { Edit } from "../../shared/edits.ts";
import { IdIndex } from "./id-index.ts";

/** The one-to-one pairing of a recording's ids with this run's. */
export class Renamings {
  readonly pairs = new Map<string, string>();
  readonly #recordedOf = new Map<string, string>();
  readonly #recorded = new IdIndex();
  readonly #current = new IdIndex();
  readonly #recording: string;
  #wordsOfRecording: Set<string> | undefined;

  constructor(recording: string) {
    this.#recording = recording;
  }

  /** Whether the pair fits those made so far and those that a comparison under way proposes. */
  allows(recorded: string, current: string, proposed: Map<string, string>): boolean {
    const paired = this.pairs.get(recorded) ?? proposed.get(recorded);
    if (paired !== undefined) return paired === current;
    if (this.#recordedOf.has(current)) return false;
    for (const taken of proposed.values()) if (taken === current) return false;
    return true;
  }

  /** An id that the recording already holds means something else there, so it cannot stand for a fresh one. */
  isFresh(id: string): boolean {
    this.#wordsOfRecording ??= new Set(this.#recording.replace(/\\[nrt]/g, " ").match(/[A-Za-z0-9]+/g));
    const words = this.#wordsOfRecording;
    return !(id.match(/[A-Za-z0-9]+/g) ?? []).every((word) => words.has(word)) || !this.#recording.includes(id);
  }

  add(recorded: string, current: string): void {
    this.pairs.set(recorded, current);
    this.#recordedOf.set(current, recorded);
    if (recorded !== current) this.#recorded.add(recorded);
    this.#current.add(current);
  }

  /** Edits that put this run's ids in place of the recorded ones. */
  readonly toCurrent = (text: string): Edit[] =>
    this.#recorded.find(text).map((span) => ({ ...span, text: this.pairs.get(span.text)! }));

  /** Edits that put the recorded ids in place of this run's. */
  toRecorded(text: string): Edit[] {
    return this.#current.find(text).map((span) => ({ ...span, text: this.#recordedOf.get(span.text)! }));
  }
}
