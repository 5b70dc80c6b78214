/** Replaces the characters from `start` up to `end` with `text`. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Finds what to replace in a text. The edits are in order and do not overlap. */
export type Finder = (text: string) => Edit[];

export function applyEdits(text: string, edits: Edit[]): string {
  let result = "";
  let position = 0;
  for (const edit of edits) {
    result += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return position === 0 ? text : result + text.slice(position);
}

/** Puts spans in order. Of two that overlap, the earlier stays, and then the longer. */
export function withoutOverlaps<Span extends { start: number; end: number }>(spans: Span[]): Span[] {
  let position = 0;
  return spans
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter((span) => {
      if (span.start < position) return false;
      position = span.end;
      return true;
    });
}

/** Every match of a global pattern. Unlike `matchAll`, this does not copy the pattern. */
export function spansOf(text: string, pattern: RegExp): Edit[] {
  const spans: Edit[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    if (match[0] === "") pattern.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1;
    else spans.push({ start: match.index, end: pattern.lastIndex, text: match[0] });
  }
  return spans;
}

/** Every place where `value` stands in `text`, as an edit that puts `replacement` there. */
export function occurrences(text: string, value: string, replacement: string): Edit[] {
  const edits: Edit[] = [];
  for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length)) {
    edits.push({ start, end: start + value.length, text: replacement });
  }
  return edits;
}

/** Whether a letter or digit comes straight before `index`. The `n` of an escaped line break is not one. */
export function followsWord(text: string, index: number): boolean {
  const before = text.slice(Math.max(0, index - 3), index);
  return /[A-Za-z0-9]$/.test(before) && !/(?:\\[nrt]|%[0-9A-F]{2})$/.test(before);
}
