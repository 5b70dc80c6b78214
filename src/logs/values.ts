import { isObject, tryParseJson, type JsonObject } from "../shared/json.ts";

export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asObjects = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.filter(isObject) : []);
export const asText = (value: unknown): string => (typeof value === "string" ? value : "");
export const asCount = (value: unknown): number => (typeof value === "number" ? value : 0);

/** Milliseconds since 1970, from such a number or from an ISO date. */
export function asTime(value: unknown): number | undefined {
  return (typeof value === "string" ? Date.parse(value) : asCount(value)) || undefined;
}

/** Tool arguments: parsed when they are JSON text, and otherwise as they stand. */
export function asArgs(value: unknown): unknown {
  return typeof value === "string" ? (tryParseJson(value) ?? value) : (value ?? {});
}

/** The text of a message's content, which is a string or a list of parts. */
export function textOf(content: unknown, separator = "\n"): string {
  if (typeof content === "string") return content;
  return asObjects(content)
    .flatMap((part) => (typeof part.text === "string" ? [part.text] : []))
    .join(separator);
}

/** A tool's result: text when it is text alone, and otherwise the value as logged. */
export function asResult(content: unknown): unknown {
  const isText = Array.isArray(content) && content.every((part) => isObject(part) && typeof part.text === "string");
  return isText ? textOf(content) : (content ?? "");
}
