import { isObject, type Json, type JsonObject } from "../shared/json.ts";

// Readers of wire JSON. A member that is missing, or of another type, reads as empty.

const NO_MEMBERS: JsonObject = Object.freeze({});

export function asText(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}

export function asCount(value: Json | undefined): number {
  return typeof value === "number" ? value : 0;
}

export function asObject(value: Json | undefined): JsonObject {
  return isObject(value) ? value : NO_MEMBERS;
}

export function asList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function asObjects(value: Json | undefined): JsonObject[] {
  return asList(value).filter(isObject);
}

/** The members of `object` that `keys` names and that are set. */
export function pick(object: JsonObject, keys: readonly string[]): JsonObject {
  const picked: JsonObject = {};
  for (const key of keys) if (object[key] != null) picked[key] = object[key];
  return picked;
}
