import type { VNode } from "preact";
import { count, shorten } from "../../shared/text.ts";
import { marked, wordDiff } from "./compare/pair.tsx";
import { Fold } from "./parts.tsx";

const MOST_UNFOLDED = 3;
/** A place that is longer than this shows its start, and opens to the whole. */
const START = { lines: 20, characters: 2_000 };

/** `-` and `+` lines. Where one follows the other, the words that differ are marked. */
function Lines({ diff }: { diff: string }): VNode {
  const lines = diff.split("\n");
  const signAt = (index: number): string | undefined => lines[index]?.charAt(0);
  const partsAt = (index: number): ReturnType<typeof wordDiff> =>
    signAt(index) === "-" && signAt(index + 1) === "+"
      ? wordDiff(lines[index]!.slice(1), lines[index + 1]!.slice(1))
      : undefined;
  return (
    <pre class="diff framed">
      {lines.map((line, index) => {
        const sign = signAt(index);
        if (sign !== "-" && sign !== "+") return <div>{line}</div>;
        const parts = partsAt(sign === "-" ? index : index - 1);
        return (
          <div class={sign === "-" ? "bad" : "good"}>
            {sign}
            {parts ? marked(parts, sign === "-" ? "before" : "after", true) : line.slice(1)}
          </div>
        );
      })}
    </pre>
  );
}

function Place({ id, diff }: { id: string; diff: string }): VNode {
  const lines = diff.split("\n");
  const start = shorten(lines.slice(0, START.lines).join("\n"), START.characters);
  if (start === diff) return <Lines diff={diff} />;
  return (
    <div class="long-diff">
      <Lines diff={start} />
      <Fold id={id} summary={`The whole diff, ${count(lines.length, "line")}`}>
        <Lines diff={diff} />
      </Fold>
    </div>
  );
}

/** A change's diff, which has a paragraph for each way in which it showed. */
export function ChangeDiff({ id, diff }: { id: string; diff: string }): VNode {
  const places = diff.split("\n\n").map((place, index) => <Place id={`diff ${id} ${index}`} diff={place} />);
  const more = places.length - MOST_UNFOLDED;
  return (
    <>
      {places.slice(0, MOST_UNFOLDED)}
      {more > 0 && (
        <Fold id={`diff ${id}`} summary={count(more, "more place")}>
          {places.slice(MOST_UNFOLDED)}
        </Fold>
      )}
    </>
  );
}
