import { count, shorten } from "../shared/text.ts";

const LINE_CHARS = 2000;

/**
 * The start and end of a long text. It is cut by lines, because a cut by characters would move with the length of
 * every timing before it, and the same run would no longer replay.
 */
export function excerpt(text: string, maxLines: number): string {
  const lines = text.trimEnd().split(/\r?\n/);
  const extra = lines.length - maxLines;
  if (extra > 0) lines.splice(Math.floor(maxLines / 2), extra, `[${count(extra, "line")} left out]`);
  return lines.map((line) => shorten(line, LINE_CHARS)).join("\n");
}
