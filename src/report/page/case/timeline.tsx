import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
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

/** One lane for each agent, with a block for each step: evenly spaced, or placed as the calls were timed. */
export function Timeline({ steps, lanes, selected, onSelect, children }: TimelineProps): VNode {
  const [byTime, setByTime] = useState(false);
  const spans = steps.map(({ timing }, index) => (byTime && timing ? timing : { startMs: index, durationMs: 1 }));
  const end = spans.reduce((latest, span) => Math.max(latest, span.startMs + span.durationMs), 1);
  const blocks = new Map(lanes.map((lane) => [lane, [] as VNode[]]));
  for (const [index, step] of steps.entries()) {
    const { startMs, durationMs } = spans[index]!;
    const failed = step.toolCalls.some((call) => call.status === "error");
    const title = `Step ${index + 1}: ${step.toolCalls.map((call) => call.name).join(", ") || "reply"}`;
    blocks.get(step.agent)?.push(
      <button
        class={failed ? "bad" : step.toolCalls.length ? "calls" : ""}
        style={{ left: share(startMs / end), width: share(durationMs / end) }}
        title={title}
        aria-label={title}
        aria-current={index + 1 === selected && "step"}
        tabIndex={index + 1 === (selected || 1) ? 0 : -1}
        onClick={() => onSelect(index + 1)}
      >
        {durationMs / end > 0.09
          ? `${index + 1} ${step.toolCalls[0]?.name ?? ""}`
          : durationMs / end > 0.02 && index + 1}
      </button>,
    );
  }
  return (
    <div class="timeline" role="group" aria-label="Timeline">
      <div class="lanes">
        {lanes.map((lane, index) => (
          <div class={`lane series-${index % 6}`}>
            <span class="clip" title={lane}>
              {lane}
            </span>
            <div>{blocks.get(lane)}</div>
          </div>
        ))}
      </div>
      <div class="note legend">
        <span>
          Solid steps call tools, and red ones met a tool error. <kbd>j</kbd> <kbd>k</kbd> move.
        </span>
        {children}
        {steps.every((step) => step.timing) && (
          <label>
            <input type="checkbox" checked={byTime} onChange={() => setByTime(!byTime)} /> To scale
            {byTime && `: ${duration(end)} when it ran`}
          </label>
        )}
      </div>
    </div>
  );
}
