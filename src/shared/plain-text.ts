// oxlint-disable-next-line no-control-regex
const UNPRINTABLE = /\r(?!\n)|[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** `text` with its control and text-direction characters spelled out, as in `\x1b`. Tabs and line breaks stay. */
export function showControls(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

/**
 * `text` made safe for a terminal and a CI log. Applying it twice changes nothing more.
 * GitHub obeys `::command` at the start of a line and `##[command]` anywhere; Azure and TeamCity have `##name[`.
 */
export function plainText(text: string): string {
  return showControls(text)
    .replaceAll("\r\n", "\n")
    .replace(/^([^\S\n]*)::/gm, "$1\\::")
    .replace(/##(vso|teamcity)?\[/gi, "##$1\\[");
}

/** `plainText` on a single line. */
export function plainLine(text: string): string {
  return plainText(text.replace(/\s+/g, " ").trim());
}
