import type { Json, JsonObject } from "../../shared/json.ts";

/** Removes the fields that dotted paths name, in place. `*` stands for any key or index. A model's name stays. */
export function dropFields(body: Json | undefined, paths: string[]): void {
  for (const path of paths) {
    if (path === "model") continue;
    drop(body, path.replace(/\[([\d*]*)\]/g, (_index, key: string) => `.${key || "*"}`).split("."));
  }
}

function drop(value: Json | undefined, [step, ...rest]: string[]): void {
  if (typeof value !== "object" || value === null || step === undefined) return;
  const holder = value as JsonObject;
  for (const key of step === "*" ? Object.keys(holder) : [step]) {
    if (!Object.hasOwn(holder, key)) continue;
    if (rest.length > 0) drop(holder[key], rest);
    else if (Array.isArray(value)) holder[key] = null;
    else delete holder[key];
  }
}
