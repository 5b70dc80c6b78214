import { isObject } from "../../src/shared/json.ts";

const MAX_ROWS = 20;

/** A value or a pattern on one line of about `length` characters. */
export function show(value: unknown, length = 120): string {
  return plain(render(value, length), length);
}

/** Text from a run, such as a tool's name, unquoted and cut to about `length` characters. */
export function plain(text: string, length = 120): string {
  // A cut falls between words, because the redactor would not know half a secret.
  return text.length > length ? `${text.slice(0, length + 1).replace(/[\w+/=.~-]+$|.$/su, "")}…` : text;
}

/** An indented list under a heading. A long one shows the rows around `focus`. */
export function section<Item>(heading: string, items: Item[], row: (item: Item) => string, focus = 0): string {
  const start = Math.max(0, Math.min(focus - MAX_ROWS / 2, items.length - MAX_ROWS));
  const rows = items.slice(start, start + MAX_ROWS).map((item) => row(item));
  const later = items.length - start - rows.length;
  if (start > 0) rows.unshift(`… ${start} earlier`);
  if (later > 0) rows.push(`… ${later} more`);
  return [`${heading}:`, ...rows].join("\n  ");
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Stops descending once `room` characters are used, so a huge or circular value costs little. */
function render(value: unknown, room: number): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, Math.max(0, room) + 1));
  if (typeof value === "function") return "~standard" in value ? "<schema>" : `<${value.name || "predicate"}>`;
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof RegExp) return value.toString();
  if ("~standard" in value) return "<schema>";
  if (typeof (value as { asymmetricMatch?: unknown }).asymmetricMatch === "function") {
    const matcher = value as { sample?: unknown; toString(): string };
    return `${matcher.toString()}(${matcher.sample === undefined ? "" : render(matcher.sample, room - 2)})`;
  }
  const type = Object.prototype.toString.call(value).slice(8, -1);
  if (type !== "Object" && type !== "Array") return `a ${type}`;

  const parts: string[] = [];
  for (const [key, item] of Object.entries(value)) {
    if (room < 0) break;
    const label = isObject(value) ? `${/^[\w$]+$/.test(key) ? key : JSON.stringify(key)}: ` : "";
    parts.push(label + render(item, room - label.length - 1));
    room -= parts.at(-1)!.length + 2;
  }
  if (Array.isArray(value)) return `[${parts.join(", ")}]`;
  return parts.length > 0 ? `{ ${parts.join(", ")} }` : "{}";
}
