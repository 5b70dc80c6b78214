import { diffArrays } from "diff";
import { describeChange } from "../shared/text-diff.ts";
import { count, shorten } from "../shared/text.ts";
import type { Outline } from "./outline.ts";

export type FindingKind = keyof Outline | "added" | "removed" | "rest";

/** One way in which two recordings of a case differ. */
export interface Finding {
  kind: FindingKind;
  /** For a prompt: how many sentences were edited. */
  sentences?: number;
  /** `-` lines as they were, and `+` lines as they are. */
  diff?: string;
}

const MOST_LINES = 12;
const NONE = "(none)";

/** What differs between two recordings. Whatever follows from another tool call is left out. */
export function findingsOf(before: Outline, after: Outline): Finding[] {
  const first = (kind: Exclude<keyof Outline, "tools">): Finding[] => {
    const at = indexesOf(before[kind], after[kind]).find((index) => before[kind][index] !== after[kind][index]);
    return at === undefined ? [] : [{ kind, diff: describeChange(before[kind][at] ?? NONE, after[kind][at] ?? NONE) }];
  };
  const calls = first("toolCalls");
  const findings = [
    ...first("models"),
    ...first("settings"),
    ...promptEdits(before.prompts, after.prompts),
    ...toolEdits(before.tools, after.tools),
    ...first("userMessages"),
    ...(calls.length > 0
      ? calls
      : [...first("toolResults"), ...first("otherCalls"), ...first("answers"), ...first("verdicts")]),
  ];
  return findings.length > 0 ? findings : [{ kind: "rest" }];
}

function indexesOf(before: unknown[], after: unknown[]): number[] {
  return Array.from({ length: Math.max(before.length, after.length) }, (_, index) => index);
}

function promptEdits(before: string[], after: string[]): Finding[] {
  const gone = before.filter((prompt) => !after.includes(prompt));
  const come = after.filter((prompt) => !before.includes(prompt));
  return indexesOf(gone, come).map((index) => promptEdit(gone[index] ?? "", come[index] ?? ""));
}

function promptEdit(before: string, after: string): Finding {
  const sentencesOf = (text: string): string[] => text.split(/(?<=[.!?])\s+|(?<=[。！？])|\s*\n\s*/).filter(Boolean);
  const parts = diffArrays(sentencesOf(before), sentencesOf(after));
  const lines = parts.flatMap(({ added, removed, value }) =>
    added || removed ? value.map((sentence) => `${added ? "+" : "-"} ${shorten(sentence, 600)}`) : [],
  );
  if (lines.length === 0) return { kind: "prompts", sentences: 0, diff: describeChange(before, after) };
  // A sentence that is replaced is one edit.
  const sentences = parts.reduce((total, { added, removed, value }, index) => {
    const replaced = added && parts[index - 1]?.removed ? parts[index - 1]!.value.length : 0;
    return total + (added || removed ? Math.max(0, value.length - replaced) : 0);
  }, 0);
  const unlisted = lines.length > MOST_LINES ? [`and ${count(lines.length - MOST_LINES, "more line")}`] : [];
  return { kind: "prompts", sentences, diff: [...lines.slice(0, MOST_LINES), ...unlisted].join("\n") };
}

function toolEdits(before: Outline["tools"], after: Outline["tools"]): Finding[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({
      kind: "tools",
      diff: `${name}\n${describeChange(before.get(name) ?? NONE, after.get(name) ?? NONE)}`,
    }));
}
