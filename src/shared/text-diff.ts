import { showControls } from "./plain-text.ts";
import { shorten } from "./text.ts";

const CONTEXT = 60;
const MOST_CHARACTERS = 600;
const MOST_LINES = 8;

/** The part of each text around their difference. Costs one pass, however large they are. */
export function aroundChange(
  recorded: string,
  current: string,
  most = MOST_CHARACTERS,
): { recorded: string; current: string } {
  const shortest = Math.min(recorded.length, current.length);
  let head = 0;
  while (head < shortest && recorded[head] === current[head]) head++;
  let tail = 0;
  while (tail < shortest - head && recorded.at(-1 - tail) === current.at(-1 - tail)) tail++;

  const lineStart = head === 0 ? 0 : recorded.lastIndexOf("\n", head - 1) + 1;
  const start = Math.max(lineStart, head - CONTEXT);
  const excerpt = (text: string): string => {
    const lineEnd = text.indexOf("\n", text.length - tail);
    const limit = Math.min(text.length, text.length - tail + CONTEXT);
    const end = lineEnd !== -1 && lineEnd <= limit ? lineEnd : limit;
    const cutAfter = end < text.length && end !== lineEnd;
    return shorten(`${start > lineStart ? "…" : ""}${text.slice(start, end)}${cutAfter ? "…" : ""}`, most);
  };
  return { recorded: excerpt(recorded), current: excerpt(current) };
}

/** A diff of two texts, which is short unless `isWhole`: `-` lines as recorded, `+` lines as they are now. */
export function describeChange(recorded: string, current: string, isWhole = false): string {
  const change = aroundChange(recorded, current, isWhole ? Infinity : MOST_CHARACTERS);
  // Control characters and changes in white space alone are visible only when escaped.
  const blank = change.recorded.replace(/\s/g, "") === change.current.replace(/\s/g, "");
  const side = (sign: string, text: string): string[] => {
    const lines = blank ? [JSON.stringify(text)] : text.split("\n");
    const shown = !isWhole && lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), "…"] : lines;
    return shown.map((line) => `${sign} ${showControls(line)}`);
  };
  return [...side("-", change.recorded), ...side("+", change.current)].join("\n");
}
