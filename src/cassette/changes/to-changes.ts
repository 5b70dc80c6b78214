import { digest } from "../../shared/digest.ts";
import { showControls } from "../../shared/plain-text.ts";
import { describeChange } from "../../shared/text-diff.ts";
import { count, integer, shorten } from "../../shared/text.ts";
import type { Acceptances } from "./acceptances.ts";
import { fieldName } from "./places.ts";
import { HISTORY_SHAPE, type RequestEdit } from "./request-edits.ts";
import { ACCEPTED, type Change, type FoundChange, type Place } from "./types.ts";

/** A group of more hunks than this is a rewrite, which is accepted under one digest. */
const MOST_HUNKS = 50;
const MOST_LINES = 200;
const LINE_LENGTH = 600;
/** Even a whole diff ends here. */
const MOST_CHARACTERS = 1_000_000;
/** How many different diffs of one change are shown. */
const MOST_DIFFS = 10;

/** A group of edits, less those that are accepted. */
export interface Reviewed {
  open: RequestEdit[];
  /** Missing when all are accepted. */
  change: FoundChange | undefined;
  acceptances: string[];
}

/** Sorts a request's edits into the accepted ones and changes. Later requests repeat them, and cost no more work. */
export class Review {
  readonly #acceptances: Acceptances | undefined;
  readonly #done = new Map<string, Reviewed>();

  constructor(acceptances: Acceptances | undefined) {
    this.#acceptances = acceptances;
  }

  of(edits: RequestEdit[]): Reviewed[] {
    const groups = new Map<string, RequestEdit[]>();
    for (const edit of edits) (groups.get(edit.group) ?? groups.set(edit.group, []).get(edit.group)!).push(edit);
    return Array.from(groups.values(), (group) => {
      const key = group.map((edit) => edit.digest).join(" ");
      return this.#done.get(key) ?? this.#done.set(key, this.#review(group, key)).get(key)!;
    });
  }

  #review(group: RequestEdit[], key: string): Reviewed {
    const { kind, where, group: name } = group[0]!;
    const isOne = group.length > MOST_HUNKS || name === HISTORY_SHAPE;
    const digests = isOne ? group.map(() => digest(key)) : group.map((edit) => edit.digest);
    const { left = digests, used = [] } = this.#acceptances?.cover(digests) ?? {};
    const isLeft = new Set(left);
    const open = group.filter((_, index) => isLeft.has(digests[index]!));
    if (open.length === 0) return { open, change: undefined, acceptances: used };
    // Results differ from case to case, so they are one change by their place alone.
    const edits = ACCEPTED[kind] === "unasked" ? open.map((each) => `${labelOf(each)}${each.edit}`) : [];
    const change = withWholeDiff(changeAt({ kind, where }, diffOf(open), edits), labelledLines(open, true).join("\n"));
    return { open, change: { ...change, hunks: [[...isLeft].join(" ")] }, acceptances: used };
  }
}

/** A change, whose id follows from its place and `edits`. */
export function changeAt({ kind, where }: Place, diff: string, edits: string[] = []): FoundChange {
  return { id: digest(JSON.stringify([where, edits])).slice(0, 8), kind, where, diff, hunks: [] };
}

/** The change with `whole` beside its diff, if that leaves anything out. */
export function withWholeDiff(change: FoundChange, whole: string): FoundChange {
  if (whole === change.diff) return change;
  if (whole.length <= MOST_CHARACTERS) return { ...change, wholeDiff: whole };
  const notice = `This diff is cut at ${integer(MOST_CHARACTERS)} of its ${integer(whole.length)} characters.`;
  return { ...change, wholeDiff: `${shorten(whole, MOST_CHARACTERS)}\n${notice}` };
}

/** One change for each id, in the order in which they came. */
export function joinChanges(found: Iterable<FoundChange>): FoundChange[] {
  const byId = new Map<string, FoundChange[]>();
  for (const change of new Set(found)) (byId.get(change.id) ?? byId.set(change.id, []).get(change.id)!).push(change);
  return Array.from(byId.values(), (same) => {
    const { id, kind, where } = same[0]!;
    const diff = joinDiffs(same.map((each) => each.diff));
    const hunks = [...new Set(same.flatMap((each) => each.hunks))].sort();
    const isCut = same.some((each) => each.wholeDiff !== undefined);
    const whole = isCut && { wholeDiff: joinDiffs(same.map((each) => each.wholeDiff ?? each.diff)) };
    return { id, kind, where, diff, hunks, ...whole };
  });
}

/** One diff with each of the places, which are paragraphs, once. */
function joinDiffs(diffs: string[]): string {
  return [...new Set([...new Set(diffs)].flatMap((diff) => diff.split("\n\n")))].join("\n\n");
}

/** A change's diff with no more than a few of its places. */
export function shortDiff({ diff }: Change): string {
  const diffs = diff.split("\n\n");
  const more = diffs.length - MOST_DIFFS;
  return [...diffs.slice(0, MOST_DIFFS), ...(more > 0 ? [`and in ${count(more, "more place")}`] : [])].join("\n\n");
}

/** The field, where the place alone does not say which it is. */
function labelOf({ path, kind, isText }: RequestEdit): string {
  const isProse = isText && ["instructions", "result", "history"].includes(kind);
  return path.length === 0 || isProse ? "" : `${fieldName(path)}: `;
}

function labelledLines(edits: RequestEdit[], isWhole: boolean): string[] {
  return edits.flatMap((edit) => {
    const label = showControls(labelOf(edit));
    return linesOf(edit, isWhole).map((line) => line.slice(0, 2) + label + line.slice(2));
  });
}

function diffOf(edits: RequestEdit[]): string {
  const lines = labelledLines(edits.slice(0, MOST_LINES), false);
  const isCut = edits.length > MOST_LINES || lines.length > MOST_LINES;
  return [...lines.slice(0, MOST_LINES), ...(isCut ? ["…"] : [])].join("\n");
}

function linesOf({ recorded, current }: RequestEdit, isWhole: boolean): string[] {
  const bare = (text: string): string => text.replace(/^,?\s*/, "");
  if (recorded !== undefined && current !== undefined) {
    const [then, now] = bare(recorded) === bare(current) ? [recorded, current] : [bare(recorded), bare(current)];
    return describeChange(then, now, isWhole).split("\n");
  }
  const text = (recorded ?? current)!;
  const lines = (bare(text) || JSON.stringify(text)).split(/\r?\n/);
  return lines.map(
    (line) => `${recorded === undefined ? "+" : "-"} ${showControls(isWhole ? line : shorten(line, LINE_LENGTH))}`,
  );
}
