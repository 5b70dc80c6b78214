import type { Json } from "../../shared/json.ts";
import type { Exchange } from "../types.ts";
import type { Volatile } from "./volatile.ts";

/** The exchanges with the masks that a check replay has learned written into their requests. */
export function withLearnedMasks(exchanges: readonly Exchange[], volatile: Volatile): readonly Exchange[] {
  if (!volatile.hasLearnedMasks) return exchanges;
  // Requests share their earlier history items, and so must the results.
  const done = new Map<object, Json>();
  const masked = (value: Json | undefined, key: string): Json | undefined => {
    if (typeof value === "string" || typeof value === "number") {
      const text = volatile.masked(String(value), key);
      return text === String(value) ? value : text;
    }
    if (typeof value !== "object" || value === null) return value;
    if (!done.has(value)) {
      const members = Object.entries(value).map(([name, member]) => [name, masked(member, name)!] as const);
      done.set(value, Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members));
    }
    return done.get(value);
  };
  return exchanges.map((exchange) => ({ ...exchange, request: masked({ ...exchange.request }, "") as object }));
}
