import type { Json, JsonObject } from "../../shared/json.ts";

type Dropper = (value: Json | undefined) => Json | undefined;

/**
 * Makes a function that gives a body without the fields that dotted paths name. `*` stands for any key or index. A
 * model's name stays. The body is not changed, and a value that requests share is shared by the results too.
 */
export function fieldDropper(paths: string[]): Dropper {
  const droppers = paths
    .filter((path) => path !== "model")
    .map((path) => dropperOf(path.replace(/\[([\d*]*)\]/g, (_index, key: string) => `.${key || "*"}`).split(".")));
  return (body) => droppers.reduce((rest, drop) => drop(rest), body);
}

function dropperOf([step = "", ...rest]: string[]): Dropper {
  const inner = rest.length > 0 ? dropperOf(rest) : undefined;
  const results = new WeakMap<object, Json>();
  return (value) => {
    if (typeof value !== "object" || value === null) return value;
    if (results.has(value)) return results.get(value);
    const holder = value as JsonObject;
    let copy: JsonObject | undefined;
    for (const key of step === "*" ? Object.keys(holder) : [step]) {
      if (!Object.hasOwn(holder, key)) continue;
      const kept = inner ? inner(holder[key]) : Array.isArray(value) ? null : undefined;
      if (kept === holder[key]) continue;
      copy ??= (Array.isArray(value) ? [...value] : { ...value }) as JsonObject;
      if (kept === undefined) delete copy[key];
      else copy[key] = kept;
    }
    results.set(value, copy ?? value);
    return copy ?? value;
  };
}
