import { asCount, asObjects, asText } from "../../protocols/fields.ts";
import type { Json } from "../../shared/json.ts";

/** The member `key` of each block of one type in a message's content, joined. */
export function joinBlocks(content: Json | undefined, type: string, key = "text"): string {
  return asObjects(content)
    .map((block) => (block.type === type ? asText(block[key]) : ""))
    .join("");
}

/** Each text of a message's content, which is a string or a list of blocks. */
export function textsOf(content: Json | undefined): string[] {
  return typeof content === "string" ? [content] : asObjects(content).map((block) => asText(block.text));
}

/** Milliseconds since 1970, from such a number or from an ISO date. */
export function timeOf(value: Json | undefined): number | undefined {
  return (typeof value === "number" ? value : Date.parse(asText(value))) || undefined;
}

/** A token count. Some exporters write numbers as text. */
export function tokens(value: Json | undefined): number {
  const amount = typeof value === "string" ? Number(value) : asCount(value);
  return Number.isFinite(amount) ? amount : 0;
}
