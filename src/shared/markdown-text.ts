import { plainLine, plainText } from "./plain-text.ts";

// Outside text always goes into code: escaping alone would not stop GitHub from linking addresses and mentions.

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(shortest, longest + 1));
}

export function codeSpan(text: string): string {
  const line = plainLine(text);
  if (line === "") return "";
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

/** Renderers disagree about a pipe inside a table cell's code, so pipes stand between the spans. */
export function codeCell(text: string): string {
  return text.split("|").map(codeSpan).join("\\|");
}

/** `text`, unchanged, as a code block that nothing in it can close. */
export function fenced(text: string, language = ""): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function codeBlock(text: string): string {
  return fenced(plainText(text), "text");
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
