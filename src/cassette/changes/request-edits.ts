import { digest } from "../../shared/digest.ts";
import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import { modelOf } from "../channel.ts";
import { headerDifferences } from "../match/compare-headers.ts";
import type { Comparer, Difference } from "../match/compare.ts";
import type { Call, Exchange } from "../types.ts";
import type { Comparison } from "../volatile/comparison.ts";
import type { Volatile } from "../volatile/volatile.ts";
import { fieldName, HISTORY, placeOfHeader, placeOfItem, placeOfMember, placeOfTool, roleOf } from "./places.ts";
import { ACCEPTED, type Place } from "./types.ts";
import { type Item, type KnownTexts, type ValueHunk, ValueWalk } from "./value-hunks.ts";

/** A hunk, and its place in a request. */
export interface RequestEdit extends ValueHunk, Place {
  /** Its path from the request's body, for messages. */
  field: Difference["path"];
  /** The edits of one group are accepted together, or not at all. */
  group: string;
  /** What an acceptance holds for it. */
  digest: string;
}

interface Walked {
  walk: ValueWalk;
  exchange: Exchange;
  call: Call;
  comparison: Comparison;
}

/** The group of the messages that a history has gained or lost. */
export const HISTORY_SHAPE = "shape";

/** Lists all that differs between a request to a provider and a recorded one. What requests share is walked once. */
export class RequestEdits {
  readonly #comparer: Comparer;
  readonly #volatile: Volatile;
  readonly #calls: readonly Call[];
  readonly #texts: KnownTexts = new Map();
  /** For a history item or member of this run: the recorded one that it stands for, and how they differ. */
  readonly #known = new Map<Json | undefined, { recorded: Json | undefined; edits: RequestEdit[] }>();

  constructor(comparer: Comparer, volatile: Volatile, calls: readonly Call[]) {
    this.#comparer = comparer;
    this.#volatile = volatile;
    this.#calls = calls;
  }

  between(exchange: Exchange, call: Call, comparison: Comparison): RequestEdit[] {
    const walk = new ValueWalk(this.#comparer, this.#volatile, comparison, this.#texts);
    const walked = { walk, exchange, call, comparison };
    const { channel, request, rules } = call;
    const fields = walk
      .hunks(channel.comparedFields(exchange), channel.comparedFields(call), "request")
      .map((hunk) => this.#placed(walked, hunk, [], { kind: "settings", where: `the request's ${hunk.path[0]}` }));
    const headers = headerDifferences(exchange, call, this.#volatile, comparison).map(({ path, current }) => {
      const name = String(path[1]);
      const hunk = walk.whole(exchange.request.headers?.[name], current);
      return this.#placed(walked, { ...hunk, path: [name] }, ["headers"], placeOfHeader(name));
    });
    const [recorded, current] = [rules.drop(exchange.request.body), request.body];
    const body =
      isObject(recorded) && isObject(current)
        ? this.#body(walked, recorded, current)
        : this.#member(walked, "body", recorded, current);
    return [...fields, ...body, ...headers];
  }

  #body(walked: Walked, recorded: JsonObject, current: JsonObject): RequestEdit[] {
    return Object.keys({ ...recorded, ...current }).flatMap((key) => {
      const [then, now] = [recorded, current].map((body) => (Object.hasOwn(body, key) ? body[key] : undefined));
      if (key === walked.call.protocol?.historyKey && Array.isArray(then) && Array.isArray(now))
        return this.#history(walked, key, then, now);
      return this.#once(walked, then, now, () => this.#member(walked, key, then, now));
    });
  }

  #member(walked: Walked, key: string, recorded: Json | undefined, current: Json | undefined): RequestEdit[] {
    const place = placeOfMember(walked.call, key);
    return walked.walk
      .hunks(recorded, current, key, place.kind === "tools")
      .map((hunk) =>
        hunk.tool === undefined
          ? this.#placed(walked, { ...hunk, path: [key, ...hunk.path] }, [], place, recorded)
          : this.#placed(walked, hunk, [key, hunk.tool], placeOfTool(hunk.tool)),
      );
  }

  #history(walked: Walked, key: string, recorded: Json[], current: Json[]): RequestEdit[] {
    const { walk, call } = walked;
    const isKnown = (then: Json, now: Json): boolean => this.#known.get(now)?.recorded === then;
    let [next, added] = [0, 0];
    return walk.pairItems(recorded, current, isKnown).flatMap(([then, now]) => {
      [next, added] = then ? [then.index + 1, 0] : [next, added + 1];
      if (then && now) return this.#once(walked, then.value, now.value, () => this.#item(walked, key, then, now));
      const { value, index } = (then ?? now)!;
      const role = roleOf(call, value);
      const hunk = walk.whole(then?.value, now?.value, `${next} ${added}`);
      const edit = this.#placed(walked, hunk, [key, index], role ?? HISTORY);
      return role ? edit : { ...edit, group: HISTORY_SHAPE };
    });
  }

  #item(walked: Walked, key: string, { value: recorded }: Item, { value: current, index }: Item): RequestEdit[] {
    const { walk, call } = walked;
    const [then, now] = [roleOf(call, recorded), roleOf(call, current)];
    const role = then === now ? now : undefined;
    const hunks = walk.hunks(recorded, current, index, role?.kind === "tools");
    const scope = hunks.length > 0 ? digest(JSON.stringify(recorded)) : "";
    return hunks.map((hunk) => {
      const place =
        hunk.tool === undefined
          ? (role ?? placeOfItem(call, [key, index, ...hunk.path], hunk, this.#calls))
          : placeOfTool(hunk.tool);
      return this.#placed(walked, hunk, [key, index], place, scope);
    });
  }

  #once(
    { comparison }: Walked,
    recorded: Json | undefined,
    current: Json | undefined,
    find: () => RequestEdit[],
  ): RequestEdit[] {
    if (typeof current !== "object" || current === null) return find();
    const known = this.#known.get(current);
    if (known && known.recorded === recorded) return known.edits;
    const edits = find();
    comparison.onAccept.push(() => this.#known.set(current, { recorded, edits }));
    return edits;
  }

  /** `scope` stands for the recorded message. What happened in one message of one case is accepted only there. */
  #placed({ exchange }: Walked, hunk: ValueHunk, start: Difference["path"], place: Place, scope?: Json): RequestEdit {
    const isLocal = ACCEPTED[place.kind] === "by id" && place.kind !== "field";
    const group = isLocal
      ? digest(JSON.stringify([place.where, this.#volatile.cassette?.case.id, scope]))
      : place.where;
    const { path, anchor, recorded, current } = hunk;
    const identity = [group, modelOf(exchange), exchange.agent, fieldName(path), anchor, recorded, current];
    return { ...hunk, ...place, field: [...start, ...path], group, digest: digest(JSON.stringify(identity)) };
  }
}
