import { NESTING, nestsTooDeep } from "../../../cassette/limits.ts";
import { configError } from "../../../shared/errors.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../../shared/json.ts";
import { abridgedJson, GrowingTexts, LONG_TEXT, sharedLength } from "../../../shared/long-texts.ts";

/** More than the conversations that a harness keeps going at once. */
const REMEMBERED = 64;
/** Of all the texts but the newest. */
const REMEMBERED_LENGTH = 2 ** 24;
/** Providers take up to four cache markers, which harnesses put on the newest turns. */
const MOST_REVISED = 10;
const MOST_COPIED = 2 ** 22;

/** A body's text before and after the end of its history, and what it parsed to. */
interface Parsed {
  head: string;
  tail: string;
  body: JsonObject;
  history: Json[];
}

/** Parses JSON with its long integers as text, because as numbers two different ids could be equal. */
export function parseExactly(text: string): Json | undefined {
  const json = tryParseJson(text);
  // Such a body would overflow the stack. A recording has the exact limit, which 0.1.0 did not apply everywhere.
  if (text.length > 4 * NESTING && nestsTooDeep(json, 2 * NESTING))
    throw configError(`The body of a request nests deeper than the limit of ${NESTING} levels.`);
  if (!holdsLongInteger(json)) return json;
  const quote = (token: string): string =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  return tryParseJson(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, quote));
}

function holdsLongInteger(value: Json | undefined): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsLongInteger);
}

/**
 * Parses one run's model requests. A request that is an earlier one's text with items added to the history, or with its
 * last few changed, costs only those items. It shares the rest with the earlier body, so that later stages can skip it
 * by identity.
 */
export class BodyParser {
  readonly #recent: Parsed[] = [];
  readonly #growing = new GrowingTexts();

  parse(text: string, historyKey: string): Json | undefined {
    for (let index = this.#recent.length - 1; index >= 0; index--) {
      const { head, history } = this.#recent[index]!;
      if (text[head.length] !== "," || text.slice(0, head.length) !== head) continue;
      const grown = this.#continue(index, history.length, head.length, text, historyKey);
      if (grown) return grown;
    }
    const revised = this.#revise(text, historyKey);
    if (revised) return revised;
    const body = parseExactly(text);
    if (isObject(body)) this.#remember(text, body, historyKey);
    if (text.length > LONG_TEXT) this.#growing.share(body);
    return body;
  }

  /** Lets go of the texts, for a run that has ended. */
  forget(): void {
    this.#recent.length = 0;
  }

  /** Parses a text that differs from an earlier one from one of its last items on, as when a cache marker has moved. */
  #revise(text: string, historyKey: string): JsonObject | undefined {
    const shared = this.#recent.map(({ head, history }) => (history.length > 2 ? sharedLength(text, 0, head, 0) : 0));
    const length = Math.max(0, ...shared);
    if (length === 0) return undefined;
    const index = shared.lastIndexOf(length);
    const { head, history } = this.#recent[index]!;
    const fewestKept = Math.max(history.length - MOST_REVISED, Math.floor(history.length / 2) + 1);
    for (let kept = history.length - 1, end = head.length; kept >= fewestKept; kept--) {
      const item = `,${JSON.stringify(history[kept])}`;
      if (head.slice(end - item.length, end) !== item) return undefined;
      end -= item.length;
      if (end < length) return this.#continue(index, kept, end, text, historyKey);
    }
    return undefined;
  }

  /** Parses a text that starts as an earlier one does up to `comma`, which follows the first `kept` items. */
  #continue(index: number, kept: number, comma: number, text: string, historyKey: string): JsonObject | undefined {
    const { tail, body, history } = this.#recent[index]!;
    const end = text.length - tail.length;
    // The added items are copied in order to be parsed, so a request that is nearly all new is parsed whole.
    if (end - comma > Math.max(MOST_COPIED, comma)) return undefined;
    // Comparing slices is a memory comparison, which `endsWith` is not.
    if (end <= comma || text.slice(end) !== tail || body[historyKey] !== history) return undefined;
    const added = parseExactly(`[${text.slice(comma + 1, end)}]`) as Json[] | undefined;
    if (!added?.length) return undefined;
    const items = (kept < history.length ? history.slice(0, kept) : history).concat(added);
    const grown = { ...body };
    grown[historyKey] = items;
    this.#recent.splice(index, 1);
    this.#recent.push({ head: text.slice(0, end), tail, body: grown, history: items });
    return grown;
  }

  #remember(text: string, body: JsonObject, historyKey: string): void {
    const history = body[historyKey];
    if (!Array.isArray(history) || history.length === 0) return;
    const keys = Object.keys(body);
    const later = keys
      .slice(keys.indexOf(historyKey) + 1)
      .map((key) => `,${JSON.stringify(key)}:${JSON.stringify(body[key])}`);
    const tail = `]${later.join("")}}`;
    const lastItem = abridgedJson(history.at(-1), (long) => long.slice(-LONG_TEXT));
    const ending = lastItem.slice(-LONG_TEXT / 2) + tail;
    if (text.slice(-ending.length) !== ending) return;
    this.#recent.push({ head: text.slice(0, -tail.length), tail, body, history });
    let length = this.#recent.reduce((sum, { head }) => sum + head.length, -text.length);
    while (this.#recent.length > REMEMBERED || length > REMEMBERED_LENGTH) length -= this.#recent.shift()!.head.length;
  }
}
