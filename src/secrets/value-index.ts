import { followsWord } from "../shared/edits.ts";
import type { FoundSecret, Origin } from "./found.ts";
import { isOrdinary, SHORTEST_SECRET } from "./words.ts";

/** The tree holds this much of each value, and the rest is compared directly. */
const DEPTH = 48;
const TAIL = 12;
const ELLIPSIS = /^(?:…|\.\.\.)/;

interface Entry {
  value: string;
  /** The value, or another way to write it. */
  spelling: string;
  origin: Origin;
  /** The fewest characters that count as the value cut short. */
  shortestCut: number;
}

interface Node {
  next: Map<number, Node>;
  /** An entry that starts with the way to this node. */
  sample?: Entry;
  /** The entries that end here, or that go on below the tree. */
  entries?: Entry[];
  /** An entry whose last characters are the way to this node. */
  tailOf?: Entry;
}

/** Finds any of many values in one pass over a text, whole or with one end cut off. */
export class ValueIndex {
  readonly #root: Node = { next: new Map() };
  /** A filter on a value's first three characters, which spares most places the walk down the tree. */
  #starts: Uint8Array | undefined;

  /** A value needs three characters. */
  add(value: string, origin: Origin, shortestCut: number): void {
    // A form writes a space as a plus, and bytes are searched as one character each.
    for (const spelling of new Set([value, value.replaceAll(" ", "+"), Buffer.from(value).toString("latin1")])) {
      const entry = { value, spelling, origin, shortestCut };
      (this.#grow(spelling.slice(0, DEPTH), entry).entries ??= []).push(entry);
      const tail = spelling.slice(-TAIL);
      if (shortestCut < spelling.length && spelling.length > TAIL && !tail.endsWith("-----") && !isOrdinary(tail))
        this.#grow(tail).tailOf = entry;
    }
  }

  get isEmpty(): boolean {
    return this.#starts === undefined;
  }

  find(text: string): FoundSecret[] {
    const found: FoundSecret[] = [];
    const starts = this.#starts;
    for (let start = 0; starts && start < text.length - 2; start++) {
      if (!starts[slotOf(text, start)]) continue;
      const secret = this.#at(text, start, found.at(-1)?.end ?? 0);
      if (!secret) continue;
      found.push(secret);
      // What only looks like the start of one value may run into the whole of another.
      if (!secret.cut) start = secret.end - 1;
    }
    return found;
  }

  #grow(way: string, entry?: Entry): Node {
    (this.#starts ??= new Uint8Array(4096))[slotOf(way, 0)] = 1;
    let node = this.#root;
    for (let index = 0; index < way.length; index++) {
      const code = way.charCodeAt(index);
      node = node.next.get(code) ?? node.next.set(code, { next: new Map() }).get(code)!;
      if (entry && entry.shortestCut < (node.sample?.shortestCut ?? Infinity)) node.sample = entry;
    }
    return node;
  }

  /** The longest value at `start`. The end of one is followed back no further than `floor`. */
  #at(text: string, start: number, floor: number): FoundSecret | undefined {
    let whole: { entry: Entry; length: number } | undefined;
    let part: typeof whole;
    let tail: Entry | undefined;
    let node = this.#root.next.get(text.charCodeAt(start));
    for (let depth = 1; node; node = node.next.get(text.charCodeAt(start + depth++))) {
      if (node.sample && depth >= (part?.length ?? 0)) part = { entry: node.sample, length: depth };
      tail ??= node.tailOf;
      for (const entry of node.entries ?? []) {
        const { spelling } = entry;
        let length = depth;
        while (length < spelling.length && spelling[length] === text[start + length]) length++;
        if (length < spelling.length) part = length > (part?.length ?? 0) ? { entry, length } : part;
        else if (length > (whole?.length ?? 0) && standsAlone(entry, text, start)) whole = { entry, length };
      }
    }
    if (whole) return foundAt(start, whole.length, whole.entry);
    if (part && isCut(part.entry, part.length, text, start + part.length))
      return { ...foundAt(start, part.length, part.entry), cut: part.length };
    if (!tail || start < floor) return undefined;
    const end = start + TAIL;
    let length = TAIL;
    while (end - length > floor && tail.spelling.at(-length - 1) === text[end - length - 1]) length++;
    return { ...foundAt(end - length, length, tail), cut: -length };
  }
}

function slotOf(text: string, index: number): number {
  return ((text.charCodeAt(index) << 7) ^ (text.charCodeAt(index + 1) * 23) ^ text.charCodeAt(index + 2)) & 4095;
}

function foundAt(start: number, length: number, { value, origin }: Entry): FoundSecret {
  return { start, end: start + length, value, origin };
}

function isCut({ shortestCut }: Entry, length: number, text: string, end: number): boolean {
  if (length >= shortestCut) return true;
  return shortestCut < Infinity && length >= SHORTEST_SECRET && ELLIPSIS.test(text.slice(end, end + 3));
}

/** A short value, such as a first name, counts only as a word of its own. */
function standsAlone({ spelling: { length } }: Entry, text: string, start: number): boolean {
  return length >= SHORTEST_SECRET || !(followsWord(text, start) || /[A-Za-z0-9]/.test(text[start + length] ?? ""));
}
