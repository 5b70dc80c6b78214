import { Comparison } from "../cassette/volatile/comparison.ts";
import { unmask } from "../cassette/volatile/spans.ts";
import type { RequestChanges, WatchedCall } from "../network/recorder/types.ts";
import { applyEdits, withoutOverlaps } from "../shared/edits.ts";
import { isObject, type Json } from "../shared/json.ts";

/** What turns a call back into its recorded request. Volatile values, secrets and dropped fields stay this run's. */
export function controlOf({ call, outgoing, volatile }: WatchedCall): RequestChanges {
  const textOf = (recorded: string, sent: Json | undefined): string => {
    if (typeof sent === "string" && !volatile.compare(recorded, sent, new Comparison(call.rules.declared))) return sent;
    const text = volatile.known.expand(unmask(recorded));
    return applyEdits(
      text,
      withoutOverlaps([...volatile.bindings.expand(text), ...volatile.renamings.toCurrent(text)]),
    );
  };
  /** `compared` is `sent` without its dropped fields. */
  const restore = (
    recorded: Json | undefined,
    compared: Json | undefined,
    sent: Json | undefined,
  ): Json | undefined => {
    if (typeof recorded === "string") return textOf(recorded, sent);
    if (Array.isArray(recorded))
      return recorded.map((item, at) => restore(item, memberOf(compared, at), memberOf(sent, at))!);
    if (!isObject(recorded)) return recorded;
    const dropped = Object.entries(isObject(sent) ? sent : {}).filter(([key]) => memberOf(compared, key) === undefined);
    const kept = Object.entries(recorded).map(([key, item]) => [
      key,
      restore(item, memberOf(compared, key), memberOf(sent, key)),
    ]);
    return Object.fromEntries([...kept, ...dropped]) as Json;
  };

  const { headers = {}, body } = call.exchange!.request;
  const now = call.request.headers ?? {};
  // Format 1 holds no headers, and a noisy one has no recorded value.
  const names = volatile.cassette!.format === 1 ? [] : Object.keys({ ...headers, ...now });
  const restored = names
    .filter((name) => headers[name] !== now[name] && !volatile.noisyHeaders.has(name))
    .map((name) => [name, headers[name] && textOf(headers[name], now[name])] as const)
    .filter(([name, value]) => value !== now[name]);
  return { body: restore(body, call.request.body, outgoing.request.body), headers: Object.fromEntries(restored) };
}

function memberOf(value: Json | undefined, key: string | number): Json | undefined {
  return typeof value === "object" && value !== null && Object.hasOwn(value, key)
    ? (Reflect.get(value, key) as Json)
    : undefined;
}
