import { isUtf8 } from "node:buffer";
import type { Found, FoundBase64 } from "./found.ts";

/** Eight bytes take eleven characters. */
const SHORTEST_RUN = 11;
/** Takes in the characters of escapes, and at most a short line, which is enough to tell most words from Base64. */
const RUN_START = /[\w+/-][\w+/%\\-]{10,59}/g;
const PIECE = /[\w+/-]*/y;
const ESCAPED = /%(?:25)?2([BF])|\\{1,4}(?:\/|u002([BF]))/iy;
const LINE_BREAK = /(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n|(?:%(?:25)?0D)?%(?:25)?0A)(?=[\w+/-]|%(?:25)?2[BF]|\\{1,4}\/)/y;
const PADDING = /(?:=|%(?:25)?3D|\\{1,4}u003D){0,2}/iy;
/** `base64`, MIME and PEM break their lines at 76 or 64 characters, and Ruby at 60. */
const LINE_LENGTHS = new Set([60, 64, 76]);
const LONGEST_IN_PATH = 4096;
const WORDS = /^[^A-Z]*$|^[^a-z]*$|^[A-Za-z][a-z]+(?:[A-Z][a-z]{2,}){1,6}$/;

/** Base64 as it stands in a text, where it may be escaped and broken into lines. */
interface Run {
  digits: string;
  end: number;
  /** Where a digit is in the text. */
  placeOf: (digit: number) => number;
}

export function readBase64(text: string, start: number): Run {
  const pieces: string[] = [];
  const places: [digit: number, place: number][] = [];
  let [position, digits, lineStart] = [start, 0, 0];
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    position += match?.[0].length ?? 0;
    return match;
  };
  for (;;) {
    places.push([digits, position]);
    const [piece] = take(PIECE)!;
    pieces.push(piece);
    digits += piece.length;
    const escape = take(ESCAPED);
    if (escape) {
      pieces.push(/b/i.test(escape[1] ?? escape[2] ?? "") ? "+" : "/");
      digits++;
    } else if (
      (lineStart > 0 ? LINE_LENGTHS.has(digits - lineStart) : endsFullLine(text, position)) &&
      take(LINE_BREAK)
    )
      lineStart = digits;
    else break;
  }
  take(PADDING);
  const placeOf = (digit: number): number => {
    const [first, place] = places.findLast(([from]) => from <= digit)!;
    return place + digit - first;
  };
  return { digits: pieces.join(""), end: position, placeOf };
}

/** A run may have been entered in the middle of its line, so this looks back. In a URL, the line's start is not to be seen. */
function endsFullLine(text: string, end: number): boolean {
  if (text[end] === "%") return true;
  if (end < 60 || !"\r\n\\".includes(text[end] ?? " ")) return false;
  const before = text.slice(Math.max(0, end - 200), end).replace(/\\+(?:\/|u002[BF])/gi, "/");
  return LINE_LENGTHS.has(before.split(/\\[nrt]|[^\w+/-]/).at(-1)!.length);
}

/** The bytes of some Base64, as one character each. */
export function decodeBase64(digits: string): string {
  return Buffer.from(digits, "base64").toString("latin1");
}

export function isText(bytes: string): boolean {
  // oxlint-disable-next-line no-control-regex
  return !/[\0-\x08\x0e-\x1a]/.test(bytes) && isUtf8(Buffer.from(bytes, "latin1"));
}

/** The Base64 in `text` in whose content `search` finds something, wherever in a run of such characters it starts. */
export function findInBase64(text: string, search: (decoded: string) => Found[]): FoundBase64[] {
  const found: FoundBase64[] = [];
  const starts = new RegExp(RUN_START);
  for (let match = starts.exec(text); match; match = starts.exec(text)) {
    if (match[0].length < 60 && WORDS.test(match[0].replace(/\\+$/, ""))) continue;
    const run = readBase64(text, match.index);
    starts.lastIndex = run.end;
    if (run.digits.length < SHORTEST_RUN || (run.digits.length < 100 && WORDS.test(run.digits))) continue;
    for (let skipped = 0; skipped < 4; skipped++) {
      const [first] = search(decodeBase64(run.digits.slice(skipped)));
      if (!first) continue;
      const from = skipped + Math.floor(first.start / 3) * 4;
      const digits = withoutRestOfPath(run.digits.slice(from), Math.ceil(((first.end - first.start) * 4) / 3));
      const start = run.placeOf(from);
      const end = from + digits.length === run.digits.length ? run.end : run.placeOf(from + digits.length);
      const written = text.slice(start, end);
      const isUnpadded = digits.length % 4 !== 0 && /[\w-]$/.test(written) && !/3D$/i.test(written);
      const alphabet = /[-_]/.test(digits) || (isUnpadded && !/[+/]/.test(digits)) ? "base64url" : "base64";
      const decoded = decodeBase64(digits);
      // What was found by its surroundings may have lost them, so it is kept from the first search.
      const offset = first.start - (first.start % 3);
      const inside = search(decodeBase64(run.digits.slice(skipped, from) + digits))
        .filter((each) => each.start >= offset)
        .map((each) => ({ ...each, start: each.start - offset, end: each.end - offset }));
      found.push({ start, end, decoded, alphabet, inside, isUrlEncoded: written.includes("%") });
      break;
    }
  }
  return found;
}

/** In `/files/c2VjcmV0/raw`, the characters after the Base64 are of its alphabet too, but they decode to no text. */
function withoutRestOfPath(digits: string, shortest: number): string {
  const from = Math.max(shortest, digits.length - 100);
  if (digits.length > LONGEST_IN_PATH || isText(decodeBase64(digits))) return digits;
  const ends = Array.from(digits.slice(from).matchAll(/[/_-]/g), ({ index }) => from + index);
  return digits.slice(
    0,
    ends.findLast((end) => end % 4 !== 1 && isText(decodeBase64(digits.slice(0, end)))),
  );
}
