import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import { historyOf } from "../format/request-delta.ts";
import type { Call, Traffic } from "../types.ts";
import { headerDifferences } from "./compare-headers.ts";
import { unmask } from "../volatile/spans.ts";
import type { Volatile } from "../volatile/volatile.ts";
import { Comparison } from "../volatile/comparison.ts";

/** The first place where two requests differ. A side that lacks the field has no text. */
export interface Difference {
  path: (string | number)[];
  recorded?: string;
  current?: string;
  /** Set when the field is an item of lists of different lengths. */
  lengths?: { recorded: number; current: number };
  /** The field is one of the channel's own, and not in the body. */
  isOutsideBody?: true;
}

/** History items and top-level members are the values that requests share, so matches are remembered to this depth. */
const SHARED_DEPTH = 2;

/** Compares recorded requests with this run's: the channel's fields, the whole body and the headers. */
export class Comparer {
  readonly #volatile: Volatile;
  /** For a value of this run, the recorded value that it is known to match. */
  readonly #matches = new Map<object, object>();

  #isForModel = false;

  constructor(volatile: Volatile) {
    this.#volatile = volatile;
  }

  difference(recorded: Traffic, call: Call, comparison: Comparison): Difference | undefined {
    const { channel, rules } = call;
    this.#isForModel = call.kind === "model";
    const fields = this.#members(
      channel.comparedFields(recorded),
      channel.comparedFields(call),
      comparison,
      SHARED_DEPTH + 1,
    );
    if (fields) return { ...fields, isOutsideBody: true };
    const difference = this.#value(rules.drop(recorded.request.body), call.request.body, "body", comparison, 0);
    if (difference) return { ...difference, path: difference.path.length > 0 ? difference.path : ["body"] };
    return headerDifferences(recorded, call, this.#volatile, comparison)[0];
  }

  /** Whether two histories of one length differ. It starts at the newest items, which tell conversations apart soonest. */
  hasOtherHistory(recorded: Traffic, call: Call, learn?: Comparison["learn"]): boolean {
    const history = historyOf({ ...recorded, request: { body: call.rules.drop(recorded.request.body) } });
    const [sent, comparison] = [historyOf(call), new Comparison(call.rules.declared, learn)];
    return history.findLastIndex((item, index) => !this.matches(item, sent[index], index, comparison)) !== -1;
  }

  /** Whether a part of a request to a provider matches the recorded part. `key` is its name. */
  matches(
    recorded: Json | undefined,
    current: Json | undefined,
    key: string | number,
    comparison: Comparison,
  ): boolean {
    this.#isForModel = true;
    return !this.#value(recorded, current, key, comparison, SHARED_DEPTH);
  }

  #value(
    recorded: Json | undefined,
    current: Json | undefined,
    key: string | number,
    comparison: Comparison,
    depth: number,
  ): Difference | undefined {
    if (typeof recorded === "object" && typeof current === "object" && recorded && current) {
      if (depth <= SHARED_DEPTH && this.#matches.get(current) === recorded) return undefined;
      let difference: Difference | undefined;
      if (Array.isArray(recorded) && Array.isArray(current))
        difference = this.#items(recorded, current, comparison, depth + 1);
      else if (isObject(recorded) && isObject(current))
        difference = this.#members(recorded, current, comparison, depth + 1);
      else difference = this.#whole(recorded, current);
      if (key === "properties" && this.#isForModel) difference ??= orderDifference(recorded, current);
      if (!difference && depth > 0 && depth <= SHARED_DEPTH) this.#remember(recorded, current, comparison);
      return difference;
    }
    if (recorded === current && (typeof recorded !== "string" || this.#volatile.ids.numbers.size === 0))
      return undefined;

    // A masked number is stored as text.
    const isMaskedNumber = typeof current === "number" && typeof recorded === "string" && unmask(recorded) !== recorded;
    const comparable =
      typeof recorded === typeof current && (typeof current === "string" || typeof current === "number");
    if (!comparable && !isMaskedNumber) return this.#whole(recorded, current);
    const mismatch = this.#volatile.compare(
      String(recorded as string),
      String(current as string),
      comparison,
      String(key),
    );
    return mismatch && { path: [], recorded: unmask(mismatch.recorded), current: mismatch.current };
  }

  #remember(recorded: object, current: object, comparison: Comparison): void {
    comparison.onAccept.push(() => this.#matches.set(current, recorded));
  }

  #items(recorded: Json[], current: Json[], comparison: Comparison, depth: number): Difference | undefined {
    for (let index = 0; index < recorded.length || index < current.length; index++) {
      const difference = this.#value(recorded[index], current[index], index, comparison, depth);
      if (!difference) continue;
      if (recorded.length === current.length) return { ...difference, path: [index, ...difference.path] };
      const lengths = { recorded: recorded.length, current: current.length };
      return { ...this.#whole(recorded[index], current[index]), path: [index], lengths };
    }
    return undefined;
  }

  #members(recorded: JsonObject, current: JsonObject, comparison: Comparison, depth: number): Difference | undefined {
    const added: string[] = [];
    for (const key in current) if (!Object.hasOwn(recorded, key)) added.push(key);
    for (const key in recorded) {
      // A key may itself hold a path or an id.
      const renamed = Object.hasOwn(current, key)
        ? -1
        : added.findIndex((other) => !this.#volatile.compare(key, other, comparison));
      const name = renamed === -1 ? key : added.splice(renamed, 1)[0]!;
      const sent = Object.hasOwn(current, name) ? current[name] : undefined;
      const difference = this.#value(recorded[key], sent, key, comparison, depth);
      if (difference) return { ...difference, path: [name, ...difference.path] };
    }
    const key = added[0];
    return key === undefined ? undefined : { ...this.#whole(undefined, current[key]), path: [key] };
  }

  #whole(recorded: Json | undefined, current: Json | undefined): Difference {
    const stored = recorded === undefined ? undefined : unmask(this.#volatile.known.expand(JSON.stringify(recorded)));
    return { path: [], recorded: stored, current: JSON.stringify(current) };
  }
}

/** A model writes a schema's properties in their order, so there the order of keys has a meaning. */
function orderDifference(recorded: object, current: object): Difference | undefined {
  const [then, now] = [recorded, current].map((schema) => `in the order ${Object.keys(schema).join(", ")}`);
  return then === now ? undefined : { path: [], recorded: then, current: now };
}
