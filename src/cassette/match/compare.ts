import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import { historyKeyOf } from "../format/request-delta.ts";
import { pathOf } from "../request-url.ts";
import type { Traffic } from "../types.ts";
import { unmask } from "../volatile/holes.ts";
import type { Attempt, Volatile } from "../volatile/volatile.ts";

/** The first place where two requests differ. A side that lacks the field has no text. */
export interface Difference {
  path: (string | number)[];
  recorded?: string;
  current?: string;
  /** Set when the field is an item of lists of different lengths. */
  lengths?: { recorded: number; current: number };
}

/** History items and top-level members are the values that requests share, so matches are remembered to this depth. */
const SHARED_DEPTH = 2;

/** Compares recorded requests with this run's: method, path, query and the whole body, with keys in any order. */
export class Comparer {
  readonly #volatile: Volatile;
  /** For a value of this run, the recorded value that it is known to match. */
  readonly #matches = new Map<object, object>();

  constructor(volatile: Volatile) {
    this.#volatile = volatile;
  }

  difference(recorded: Traffic, current: Traffic, attempt: Attempt): Difference | undefined {
    const [stored, sent] = [recorded.request, current.request];
    if (stored.method !== sent.method) return { path: ["method"], recorded: stored.method, current: sent.method };
    const [target, sentTarget] =
      current.kind === "http" ? [stored.url, sent.url] : [pathOf(stored.url), pathOf(sent.url)];
    const update = (text: string): string => (stored.url = stored.url.slice(0, -target.length) + text);
    const parting = this.#volatile.compare(target, sentTarget, attempt, "", update);
    if (parting) return { path: ["URL"], recorded: unmask(parting.recorded), current: parting.current };
    if (stored.query ?? sent.query) {
      const difference = this.#members(stored.query ?? {}, sent.query ?? {}, attempt, SHARED_DEPTH);
      if (difference) return { ...difference, path: ["query", ...difference.path] };
    }
    if (stored.encoding !== sent.encoding) {
      return { path: ["body encoding"], recorded: stored.encoding ?? "JSON", current: sent.encoding ?? "JSON" };
    }
    const difference = this.#value(stored as unknown as JsonObject, "body", sent.body, attempt, 0);
    return difference && { ...difference, path: difference.path.length > 0 ? difference.path : ["body"] };
  }

  /** For requests that differ: still pairs the fresh ids in the history items that they end with, for the reply's sake. */
  pairIds(recorded: Traffic, current: Traffic, attempt: Attempt): void {
    if (this.#volatile.ids.numbers.size + this.#volatile.declared.length === 0) return;
    const [stored, sent] = [recorded, current].map((traffic) => {
      const history = (traffic.request.body as JsonObject | undefined)?.[historyKeyOf(traffic)];
      return Array.isArray(history) ? history.toReversed() : [];
    }) as [Json[], Json[]];
    sent.forEach((item, index) => this.#value(stored, index, item, attempt, SHARED_DEPTH));
  }

  #value(
    holder: JsonObject | Json[],
    key: string | number,
    current: Json | undefined,
    attempt: Attempt,
    depth: number,
  ): Difference | undefined {
    const recorded = (holder as JsonObject)[key];
    if (typeof recorded === "object" && typeof current === "object" && recorded && current) {
      if (depth <= SHARED_DEPTH && this.#matches.get(current) === recorded) return undefined;
      let difference: Difference | undefined;
      if (Array.isArray(recorded) && Array.isArray(current))
        difference = this.#items(recorded, current, attempt, depth + 1);
      else if (isObject(recorded) && isObject(current))
        difference = this.#members(recorded, current, attempt, depth + 1);
      else difference = this.#whole(recorded, current);
      if (!difference && depth > 0 && depth <= SHARED_DEPTH)
        attempt.updates.push(() => this.#matches.set(current, recorded));
      return difference;
    }
    if (recorded === current && (typeof recorded !== "string" || this.#volatile.ids.numbers.size === 0))
      return undefined;

    // A masked number is stored as text.
    const isMaskedNumber = typeof current === "number" && typeof recorded === "string" && unmask(recorded) !== recorded;
    const comparable =
      typeof recorded === typeof current && (typeof current === "string" || typeof current === "number");
    if (!comparable && !isMaskedNumber) return this.#whole(recorded, current);
    const update = (text: string): unknown => ((holder as JsonObject)[key] = text);
    const parting = this.#volatile.compare(
      String(recorded as string),
      String(current as string),
      attempt,
      String(key),
      update,
    );
    return parting && { path: [], recorded: unmask(parting.recorded), current: parting.current };
  }

  #items(recorded: Json[], current: Json[], attempt: Attempt, depth: number): Difference | undefined {
    for (let index = 0; index < recorded.length || index < current.length; index++) {
      const difference = this.#value(recorded, index, current[index], attempt, depth);
      if (!difference) continue;
      if (recorded.length === current.length) return { ...difference, path: [index, ...difference.path] };
      const lengths = { recorded: recorded.length, current: current.length };
      return { ...this.#whole(recorded[index], current[index]), path: [index], lengths };
    }
    return undefined;
  }

  #members(recorded: JsonObject, current: JsonObject, attempt: Attempt, depth: number): Difference | undefined {
    const added = Object.keys(current).filter((key) => !Object.hasOwn(recorded, key));
    for (const key of Object.keys(recorded)) {
      // A key may itself hold a path or an id.
      const renamed = Object.hasOwn(current, key)
        ? -1
        : added.findIndex((other) => !this.#volatile.compare(key, other, attempt));
      const name = renamed === -1 ? key : added.splice(renamed, 1)[0]!;
      const difference = this.#value(
        recorded,
        key,
        Object.hasOwn(current, name) ? current[name] : undefined,
        attempt,
        depth,
      );
      if (difference) return { ...difference, path: [name, ...difference.path] };
    }
    const [key] = added;
    return key === undefined ? undefined : { ...this.#whole(undefined, current[key]), path: [key] };
  }

  #whole(recorded: Json | undefined, current: Json | undefined): Difference {
    const stored = recorded === undefined ? undefined : unmask(this.#volatile.known.expand(JSON.stringify(recorded)));
    return { path: [], recorded: stored, current: JSON.stringify(current) };
  }
}
