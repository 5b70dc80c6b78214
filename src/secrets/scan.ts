import { spansOf } from "../shared/edits.ts";
import { isSecretName } from "./credentials.ts";
import { viewsOf, withoutPercentEscapes } from "./escapes.ts";
import type { FoundSecret } from "./found.ts";
import { findKeyShapes } from "./key-shapes.ts";
import { isSecretVariable } from "./variables.ts";
import { isOrdinary } from "./words.ts";

/** The end of a name, and what joins it to its value in JSON, YAML, a header, a query or a `.env` file. */
const LABEL = /(?:key|secret|token|passw(?:or)?d|passphrase|_pass|_pwd|jwt)\\{0,7}["']? ?[:=] ?\\{0,7}["']?/gi;
const LABELLED_VALUE = /[^\s"'`\\&,;<>()[\]{}]*/y;
const LONGEST_LABELLED = 4096;
const BLOB_LENGTH = 256;
const BLOB_EDGE = 64;
const WORD_RUN = /(?<![\w+/=-])[\w+/=-]{256}[\w+/=-]*/g;

/** What has the shape of a well-known key. */
export function findShaped(text: string): FoundSecret[] {
  return findKeyShapes(text).map(({ start, text: written }) => {
    // Only a private key has escapes in it, and only a password in a URL has a colon before it and an at sign after.
    const isPassword = text[start - 1] === ":" && text[start + written.length] === "@";
    const kept = isPassword ? written : withoutFullStops(written);
    const value = isPassword ? withoutPercentEscapes(kept) : viewsOf(kept, true).at(-1)!.text;
    const isAnnounced = isPassword || (text.endsWith("Bearer ", start) && findKeyShapes(kept).length === 0);
    const origin = isAnnounced ? "label" : "shape";
    return { start, end: start + kept.length, value, origin, isUrlEncoded: isPassword && value !== kept };
  });
}

/** The generated values that follow a name such as `access_token` or `DB_PASSWORD`. */
export function findLabelled(text: string): FoundSecret[] {
  const found: FoundSecret[] = [];
  let searched = 0;
  for (const { start: inName, end: start, text: label } of spansOf(text, LABEL)) {
    if (inName < searched) continue;
    const before = text.slice(Math.max(0, inName - 40), inName).replace(/\\[nrt]/g, " ");
    const name = /[\w-]*$/.exec(before)![0] + /^\w+/.exec(label)![0];
    const isVariable = name === name.toUpperCase() && name.includes("_") && isSecretVariable(name);
    if (!isVariable && !isSecretName(name) && name !== "token") continue;
    LABELLED_VALUE.lastIndex = start;
    const written = LABELLED_VALUE.exec(text)![0];
    searched = start + written.length;
    const value = withoutFullStops(written);
    if (looksGenerated(value) && text[searched] !== "(")
      found.push({ start, end: start + value.length, value, origin: "label" });
  }
  return found;
}

/** The matches of a case's `redact` patterns. One that starts inside an escape is found once that is undone. */
export function findPersonal(text: string, patterns: RegExp[]): FoundSecret[] {
  const blobs =
    text.length > BLOB_LENGTH ? spansOf(text, WORD_RUN).filter(({ start, end }) => end - start > BLOB_LENGTH) : [];
  // On a long run of letters, a pattern such as `\w+@` takes quadratic time. Base64 is searched once it is decoded.
  const parts = [...blobs, undefined].map((blob, index) => {
    const from = index > 0 ? blobs[index - 1]!.end - BLOB_EDGE : 0;
    return { from, part: text.slice(from, blob && blob.start + BLOB_EDGE) };
  });
  return patterns
    .flatMap((pattern) =>
      parts.flatMap(({ from, part }) =>
        spansOf(part, pattern).map((span) => ({ ...span, start: from + span.start, end: from + span.end })),
      ),
    )
    .filter(({ start }) => !/^(?:.?\\[bfnrtu]|.?%[\dA-F]{2}|%[\dA-F]{2})/s.test(around(text, start)))
    .map(({ start, end, text: value }) => ({ start, end, value, origin: "personal" }));
}

function around(text: string, index: number): string {
  return text.slice(Math.max(0, index - 2), index + 2).padStart(4);
}

/** Not a word, a path, a coin's address or code such as `config.s3.secret`. */
function looksGenerated(value: string): boolean {
  if (value.length < 12 || value.length > LONGEST_LABELLED || /^(?:[$/.~]|0x|https?:)/.test(value)) return false;
  return (
    /\d/.test(value) && /[A-Za-z]/.test(value) && !isOrdinary(value) && !/^(?:[a-z]\w*\.)+[A-Za-z]\w*$/.test(value)
  );
}

function withoutFullStops(text: string): string {
  let end = text.length;
  while (end > 0 && ".…".includes(text[end - 1]!)) end--;
  return text.slice(0, end);
}
