/** One conflict as git marks it, with or without the common ancestor's lines. */
const CONFLICT = /^<{7}(?: .*)?\r?\n([^]*?)(?:^\|{7}(?: .*)?\r?\n[^]*?)?^={7}\r?\n([^]*?)^>{7}(?: .*)?(?:\r?\n|$)/gm;

/** The line, counted from 1, on which a text's first unresolved merge conflict starts. */
export function conflictLine(text: string): number | undefined {
  const start = text.search(/^<{7}(?: |$)/m);
  return start === -1 ? undefined : text.slice(0, start).split("\n").length;
}

/** A text with merge conflicts, as it would be with each of them settled for one side. */
export function sidesOf(text: string): [ours: string, theirs: string] {
  return [text.replace(CONFLICT, "$1"), text.replace(CONFLICT, "$2")];
}
