import { type Edit, spansOf } from "../../shared/edits.ts";
import { IS_UUID } from "./tokens.ts";

/** The first alternative keeps the `n` of an escaped line break off the word that follows it. */
const SEGMENT = /\\[nrt]|%[0-9A-F]{2}|[A-Za-z0-9]+/g;

/** Finds any of many ids in a text in one pass, by the first run of letters and digits in each. */
export class IdIndex {
  readonly #bySegment = new Map<string, { id: string; offset: number }[]>();
  /** In the order in which they were added. */
  readonly numbers = new Map<string, number>();

  constructor(ids: Iterable<string> = []) {
    for (const id of ids) this.add(id);
  }

  add(id: string): void {
    // A UUID is one even with letters straight before or after it, so it is found by an inner run.
    const segment = (IS_UUID.test(id) ? /(?<=-)\w+/ : /[A-Za-z0-9]+/).exec(id);
    if (!segment || this.numbers.has(id)) return;
    this.numbers.set(id, this.numbers.size + 1);
    this.#bySegment.set(segment[0], [...(this.#bySegment.get(segment[0]) ?? []), { id, offset: segment.index }]);
  }

  /** Each place where an id stands, with the id as its `text`. */
  find(text: string): Edit[] {
    if (this.numbers.size === 0) return [];
    const found: Edit[] = [];
    for (const segment of spansOf(text, SEGMENT)) {
      for (const { id, offset } of this.#bySegment.get(segment.text) ?? []) {
        const start = segment.start - offset;
        const end = start + id.length;
        const free = start >= (found.at(-1)?.end ?? 0);
        if (free && text.startsWith(id, start) && (!/[A-Za-z0-9]/.test(text[end] ?? "") || IS_UUID.test(id)))
          found.push({ start, end, text: id });
      }
    }
    return found;
  }
}
