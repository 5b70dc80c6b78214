import { isUtf8 } from "node:buffer";

const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
/** One character, in up to four bytes. */
const PERCENT_ESCAPE = /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi;
const MOST_LAYERS = 4;

/** A text with some layers of escapes taken off. */
export interface View {
  text: string;
  isUrlEncoded: boolean;
  /** Where a place of this view is in the original. */
  placeOf: (index: number) => number;
}

/**
 * A text as it is, and as it reads once JSON's and URLs' escapes are undone, layer by layer. Without `everyEscape`, a
 * JSON layer is undone only if it may have escaped a character that needs no escape, as PHP and .NET do.
 */
export function viewsOf(text: string, everyEscape: boolean): View[] {
  const views: View[] = [{ text, isUrlEncoded: false, placeOf: (index) => index }];
  let layer = views;
  for (let depth = 0; depth < MOST_LAYERS && layer.length > 0; depth++) {
    layer = layer.flatMap((view) => {
      const hasJson = everyEscape ? view.text.includes("\\") : /\\[u/]/.test(view.text);
      return [
        (hasJson && decode(view, JSON_ESCAPE, (escape) => JSON.parse(`"${escape}"`) as string)) || [],
        (view.text.includes("%") && decode({ ...view, isUrlEncoded: true }, PERCENT_ESCAPE, decodePercent)) || [],
      ].flat();
    });
    // The two kinds of escape mostly give the same text in either order.
    layer = layer.filter((view, index) => layer.findIndex((other) => other.text === view.text) === index);
    views.push(...layer);
  }
  return views;
}

/** `text` with a URL's escapes undone. Unlike `decodeURIComponent`, this leaves a stray `%` as it is. */
export function withoutPercentEscapes(text: string): string {
  return text.replace(PERCENT_ESCAPE, decodePercent);
}

function decodePercent(escape: string): string {
  const bytes = Buffer.from(escape.replaceAll("%", ""), "hex");
  return isUtf8(bytes) ? bytes.toString() : escape;
}

function decode(view: View, escapes: RegExp, characterOf: (escape: string) => string): View | undefined {
  /** Where each decoded escape ends, and how many characters have been saved up to there. */
  const ends: number[] = [];
  const saved: number[] = [];
  const characters = new Map<string, string>();
  const text = view.text.replace(escapes, (escape: string, index: number) => {
    const character = characters.get(escape) ?? characters.set(escape, characterOf(escape)).get(escape)!;
    saved.push((saved.at(-1) ?? 0) + escape.length - character.length);
    ends.push(index + escape.length - saved.at(-1)!);
    return character;
  });
  if (text.length === view.text.length) return undefined;
  const placeOf = (index: number): number => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle]! <= index) low = middle + 1;
      else high = middle;
    }
    return view.placeOf(index + (saved[low - 1] ?? 0));
  };
  return { text, isUrlEncoded: view.isUrlEncoded, placeOf };
}
