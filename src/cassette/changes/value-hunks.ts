import { isObject, type Json, type JsonObject, mapStrings } from "../../shared/json.ts";
import type { Comparer, Difference } from "../match/compare.ts";
import type { Comparison } from "../volatile/comparison.ts";
import type { Volatile } from "../volatile/volatile.ts";
import { align, byPosition, type Pair } from "./align.ts";
import { sentPassage } from "./passage.ts";
import { textHunks } from "./text-hunks.ts";
import type { Hunk } from "./types.ts";

/** A hunk inside a JSON value. */
export interface ValueHunk extends Hunk {
  /** From the value that was walked, as the recording has it. */
  path: Difference["path"];
  /** The entry of a list of tools that it is in. `path` then starts there. */
  tool?: string;
  /** It is a part of a text, and not a whole value. */
  isText?: true;
}

/** An item of a list, with its place there. */
export interface Item {
  value: Json;
  index: number;
}

/** For a text that was sent: the recorded one that it was compared with, and what that gave. */
export type KnownTexts = Map<string, { stored: string; hunks: Hunk[] }>;

/** Finds every difference between recorded JSON values and this run's, for one request. */
export class ValueWalk {
  readonly #comparer: Comparer;
  readonly #volatile: Volatile;
  readonly #comparison: Comparison;
  readonly #texts: KnownTexts;

  constructor(comparer: Comparer, volatile: Volatile, comparison: Comparison, texts: KnownTexts) {
    this.#comparer = comparer;
    this.#volatile = volatile;
    this.#comparison = comparison;
    this.#texts = texts;
  }

  /** `key` is the values' name. With `hasTools`, the entries of a list are paired by their names. */
  hunks(recorded: Json | undefined, current: Json | undefined, key: string | number, hasTools = false): ValueHunk[] {
    if (this.#comparison.attempt((attempt) => this.#comparer.matches(recorded, current, key, attempt))) return [];
    let hunks: ValueHunk[] = [];
    const [before, after] = hasTools ? [toolsByName(recorded), toolsByName(current)] : [];
    if (before && after) hunks = this.#tools(before, after);
    else if (typeof recorded === "string" && typeof current === "string") hunks = this.#text(recorded, current);
    else if (Array.isArray(recorded) && Array.isArray(current)) hunks = this.#items(recorded, current, hasTools);
    else if (isObject(recorded) && isObject(current)) hunks = this.#members(recorded, current, key, hasTools);
    // Values that do not match always give a hunk, so that no difference can pass unseen.
    return hunks.length > 0 ? hunks : [this.whole(recorded, current)];
  }

  /** The hunk for a value that was replaced, added or removed. */
  whole(recorded: Json | undefined, current: Json | undefined, anchor = ""): ValueHunk {
    const now = mapStrings(current, (text) => sentPassage(text, this.#volatile, this.#comparison).form);
    const sides = { recorded: JSON.stringify(recorded), current: JSON.stringify(now) };
    return { ...sides, edit: JSON.stringify(sides), anchor, path: [] };
  }

  /** Pairs the items of two lists. `isKnown` tells of pairs that an earlier request made. */
  pairItems(recorded: Json[], current: Json[], isKnown?: (recorded: Json, current: Json) => boolean): Pair<Item>[] {
    const numbered = (list: Json[]): Item[] => list.map((value, index) => ({ value, index }));
    if (recorded.length === current.length) return byPosition(numbered(recorded), numbered(current));
    const isSame = ({ value: then }: Item, { value: now, index }: Item): boolean =>
      isKnown?.(then, now) || this.#comparer.matches(then, now, index, this.#comparison.fork());
    return align(numbered(recorded), numbered(current), isSame, ({ value }) => JSON.stringify(value));
  }

  #text(stored: string, sent: string): ValueHunk[] {
    const known = this.#texts.get(sent);
    const hunks = known?.stored === stored ? known.hunks : textHunks(stored, sent, this.#volatile, this.#comparison);
    this.#comparison.onAccept.push(() => this.#texts.set(sent, { stored, hunks }));
    return hunks.map((hunk) => ({ ...hunk, path: [], isText: true }));
  }

  #items(recorded: Json[], current: Json[], hasTools: boolean): ValueHunk[] {
    let [next, added] = [0, 0];
    return this.pairItems(recorded, current).flatMap(([then, now]) => {
      if (!then) return under(next, [this.whole(undefined, now!.value, `added ${++added}`)]);
      [next, added] = [then.index + 1, 0];
      return under(then.index, this.hunks(then.value, now?.value, then.index, hasTools));
    });
  }

  #members(recorded: JsonObject, current: JsonObject, key: string | number, hasTools: boolean): ValueHunk[] {
    const unpaired = new Set(Object.keys(current).filter((name) => !Object.hasOwn(recorded, name)));
    // A key may itself hold a path or an id.
    const isRenamed = (name: string, other: string): boolean =>
      this.#comparison.attempt((attempt) => !this.#volatile.compare(name, other, attempt)) && unpaired.delete(other);
    const hunks = Object.entries(recorded).flatMap(([name, value]) => {
      const now = Object.hasOwn(current, name) ? name : [...unpaired].find((other) => isRenamed(name, other));
      return under(name, this.hunks(value, now === undefined ? undefined : current[now], name, hasTools));
    });
    // A model writes a schema's properties in their order.
    const order = key === "properties" ? orderOf(Object.keys(recorded), Object.keys(current)) : undefined;
    const added = [...unpaired].flatMap((name) =>
      under(sentPassage(name, this.#volatile, this.#comparison).form, [
        this.whole(undefined, current[name], order?.anchorOf(name)),
      ]),
    );
    return [...hunks, ...added, ...(order?.hunks ?? [])];
  }

  #tools(recorded: Map<string, Json>, current: Map<string, Json>): ValueHunk[] {
    const order = orderOf([...recorded.keys()], [...current.keys()]);
    const hunks = [...new Set([...recorded.keys(), ...current.keys()])].flatMap((tool) => {
      const [then, now] = [recorded.get(tool), current.get(tool)];
      const own = then === undefined ? [this.whole(then, now, order.anchorOf(tool))] : this.hunks(then, now, tool);
      return own.map((hunk) => ({ ...hunk, tool }));
    });
    return [...hunks, ...order.hunks];
  }
}

function under(key: string | number, hunks: ValueHunk[]): ValueHunk[] {
  return hunks.map((hunk) => (hunk.tool === undefined ? { ...hunk, path: [key, ...hunk.path] } : hunk));
}

/** A list's entries by their names, if each has one of its own. */
function toolsByName(list: Json | undefined = []): Map<string, Json> | undefined {
  if (!Array.isArray(list)) return undefined;
  const tools = new Map<string, Json>();
  for (const tool of list.filter(isObject)) {
    const named = tool.function ?? tool.custom ?? tool;
    const name = (isObject(named) ? named.name : undefined) ?? tool.type;
    if (typeof name === "string") tools.set(name, tool);
  }
  return tools.size === list.length ? tools : undefined;
}

/** Whether the names that both lists hold have moved, and which of them a new name follows. */
function orderOf(recorded: string[], current: string[]): { hunks: ValueHunk[]; anchorOf: (name: string) => string } {
  const kept = (names: string[], others: string[]): string[] => names.filter((name) => others.includes(name));
  const [then, now] = [kept(recorded, current).join(", "), kept(current, recorded).join(", ")];
  const moved = { recorded: `in the order ${then}`, current: `in the order ${now}`, edit: now, anchor: "", path: [] };
  return {
    hunks: then === now ? [] : [moved],
    anchorOf: (name) => kept(current.slice(0, current.indexOf(name)), recorded).at(-1) ?? "",
  };
}
