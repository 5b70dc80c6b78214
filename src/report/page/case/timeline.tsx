import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Step } from "../../../trajectory/types.ts";
import { duration, share } from "../labels.ts";

interface TimelineProps {
  steps: Step[];
  /** The agents' names, in the order of their lanes. */
  lanes: string[];
  /** Counted from 1. */
  selected: number;
  onSelect: (step: number) => void;
  /** Further controls. */
  children: ComponentChildren;
}

/** The least width of a step, in rem. A timeline that needs more room scrolls. */
const STEP_WIDTH = 1.75;

/** A step that took next to no time can still be seen and clicked, also at the end of its lane. */
const THINNEST = "8px";

/** Whether two agents were waiting for the model at once. */
function hasParallelAgents(steps: Step[]): boolean {
  const ends = new Map<string, number>();
  return steps
    .toSorted((a, b) => a.timing!.startMs - b.timing!.startMs)
    .some(({ agent, timing }) => {
      ends.set(agent, timing!.startMs + timing!.durationMs);
      // Timings are rounded to a millisecond.
      return [...ends].some(([other, end]) => other !== agent && end > timing!.startMs + 1);
    });
}

/** One lane for each agent, with a block for each step: evenly spaced, or placed as the calls were timed. */
export function Timeline({ steps, lanes, selected, onSelect, children }: TimelineProps): VNode {
  const isTimed = steps.every((step) => step.timing);
  const [byTime, setByTime] = useState(() => isTimed && hasParallelAgents(steps));
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const block = scroller.current!.querySelector<HTMLElement>("[aria-current=step]");
    if (block) scroller.current!.scrollLeft = block.offsetLeft - scroller.current!.clientWidth / 3;
  }, [selected, byTime]);
  const spans = steps.map(({ timing }, index) => (byTime && timing ? timing : { startMs: index, durationMs: 1 }));
  const start = spans.reduce((earliest, span) => Math.min(earliest, span.startMs), Infinity);
  const length = spans.reduce((latest, span) => Math.max(latest, span.startMs + span.durationMs - start), 1);
  const blocks = new Map(lanes.map((lane) => [lane, [] as VNode[]]));
  for (const [index, step] of steps.entries()) {
    const { startMs, durationMs } = spans[index]!;
    const [left, width] = [share((startMs - start) / length), share(durationMs / length)];
    const failed = step.toolCalls.some((call) => call.status === "error");
    const title = `Step ${index + 1}: ${step.toolCalls.map((call) => call.name).join(", ") || "reply"}`;
    blocks.get(step.agent)?.push(
      <button
        class={failed ? "bad" : step.toolCalls.length ? "calls" : ""}
        style={{ left: `min(${left}, 100% - ${THINNEST})`, width, minWidth: THINNEST }}
        title={title}
        aria-label={title}
        aria-current={index + 1 === selected && "step"}
        tabIndex={index + 1 === (selected || 1) ? 0 : -1}
        onClick={() => onSelect(index + 1)}
      >
        <b>{index + 1}</b> <span>{step.toolCalls[0]?.name}</span>
      </button>,
    );
  }
  const order =
    isTimed || lanes.length === 1 ? "Order only." : "Order only: with no timing, steps may have run at once.";
  return (
    <div class="timeline" role="group" aria-label="Timeline">
      <div class="lanes" ref={scroller}>
        {lanes.map((lane, index) => (
          <div class={`lane series-${index % 6}`}>
            <span class="clip" title={lane}>
              {lane}
            </span>
            <div style={{ minWidth: `${steps.length * STEP_WIDTH}rem` }}>{blocks.get(lane)}</div>
          </div>
        ))}
      </div>
      <div class="note legend">
        <span>
          {byTime ? `${duration(length)} when it ran.` : order}{" "}
          <span class="hint">
            Solid steps call tools, and red ones met a tool error. <kbd>j</kbd> <kbd>k</kbd> move.
          </span>
        </span>
        {children}
        {isTimed && (
          <label>
            <input type="checkbox" checked={byTime} onChange={() => setByTime(!byTime)} /> To scale
          </label>
        )}
      </div>
    </div>
  );
}
