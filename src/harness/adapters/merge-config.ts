import { isObject } from "../../shared/json.ts";

/** `base` with `changes` laid over it, table by table. */
export function mergeConfig(base: object, changes: object = {}): object {
  const merged: Record<string, unknown> = { ...base };
  for (const [key, value] of Object.entries(changes)) {
    const old = merged[key];
    merged[key] = isObject(old) && isObject(value) ? mergeConfig(old, value) : value;
  }
  return merged;
}
