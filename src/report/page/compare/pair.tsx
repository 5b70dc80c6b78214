import { type Change, diffWordsWithSpace } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { integer } from "../../../shared/text.ts";
import { type Cell, LIMIT } from "./align.ts";

/** The characters that stay on each side of a difference. */
const CONTEXT = 120;
const WHITESPACE: Record<string, string> = { " ": "·", "\t": "→", "\r": "␍", "\n": "↵\n" };

export function wordDiff(before: string, after: string): Change[] | undefined {
  return diffWordsWithSpace(before, after, LIMIT);
}

function visible(change: string): string {
  return change.trim() === "" ? change.replace(/\s/g, (space) => WHITESPACE[space] ?? "·") : change;
}

function isLong({ added, removed, value }: Change): boolean {
  return !added && !removed && value.length > 3 * CONTEXT;
}

/** One side of a diff. Unless `whole`, the middle of each long stretch that is the same is left out. */
export function marked(parts: Change[], side: "before" | "after", whole: boolean): ComponentChildren {
  return parts.map((part, index) => {
    const { value } = part;
    if (part.removed) return side === "before" && <del>{visible(value)}</del>;
    if (part.added) return side === "after" && <ins>{visible(value)}</ins>;
    if (whole || !isLong(part)) return value;
    const [head, tail] = [
      index > 0 ? value.slice(0, CONTEXT).replace(/\s\S{1,20}$/, "") : "",
      index < parts.length - 1 ? value.slice(-CONTEXT).replace(/^\S{1,20}\s/, "") : "",
    ];
    return [head, <i class="gap">{integer(value.length - head.length - tail.length)} characters alike</i>, tail];
  });
}

interface PairProps {
  before?: Cell;
  after?: Cell;
  same?: boolean;
  /** The texts are of different kinds, so their words are not compared. */
  apart?: boolean;
}

/** Two texts in adjacent cells, with the words that differ marked. A side that is missing stays empty. */
export function Pair({ before, after, same, apart }: PairProps): VNode {
  const [whole, setWhole] = useState(false);
  const parts = useMemo(
    () => (before && after && !same && !apart ? wordDiff(before.text, after.text) : undefined),
    [before?.text, after?.text, same, apart],
  );
  const cell = (shown: Cell | undefined, side: "before" | "after"): VNode => (
    <div class={!shown ? "absent" : same ? undefined : side === "before" ? "bad" : "good"}>
      {shown?.label && <p class="note">{shown.label}</p>}
      {shown && <pre>{parts ? marked(parts, side, whole) : shown.text}</pre>}
    </div>
  );
  return (
    <div class={same ? "pair same" : "pair"}>
      {cell(before, "before")}
      {cell(after, "after")}
      {parts?.some(isLong) && (
        <button onClick={() => setWhole(!whole)}>{whole ? "Show only what differs" : "Show the whole text"}</button>
      )}
    </div>
  );
}

export function Sides({ titles, children }: { titles: ComponentChildren[]; children: ComponentChildren }): VNode {
  return (
    <div class="sides">
      <div class="pair heads">
        <h3 class="bad">{titles[0]}</h3>
        <h3 class="good">{titles[1]}</h3>
      </div>
      {children}
    </div>
  );
}
