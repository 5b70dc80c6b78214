import type { VNode } from "preact";
import type { Estimate } from "../../../results/types.ts";
import { share } from "../labels.ts";

export interface Bar {
  label: string;
  value: number;
  text: string;
  href: string;
  tone?: string;
  hint?: string;
}

export function Bars({
  bars,
  most = Math.max(...bars.map((bar) => bar.value)),
}: {
  bars: Bar[];
  most?: number;
}): VNode {
  return (
    <div class="bars">
      {bars.map((bar) => (
        <a href={bar.href} title={bar.hint ?? bar.label} class={bar.tone}>
          <span class="clip">{bar.label}</span>
          <span class="track">
            <i style={{ width: share(bar.value / (most || 1)) }} />
          </span>
          <span class="number">{bar.text}</span>
        </a>
      ))}
    </div>
  );
}

/** An estimate and its interval on a scale from 0 to 1. The figures stand in the text beside it. */
export function Interval({ estimate: { value, low, high } }: { estimate: Estimate }): VNode {
  return (
    <div class="interval" aria-hidden="true">
      <i style={{ left: share(low), width: share(high - low) }} />
      <b style={{ left: share(value) }} />
    </div>
  );
}

export interface Series {
  name: string;
  /** From 0 to 1, for x = 1, 2, and so on. A `null` leaves a gap. */
  values: (number | null)[];
}

interface LinesProps {
  series: Series[];
  axis: string;
  format: (value: number) => string;
}

const PLOT = { left: 52, width: 440, top: 12, height: 160 };

export function Lines({ series, axis, format }: LinesProps): VNode {
  const length = Math.max(...series.map(({ values }) => values.length));
  const x = (index: number): number => PLOT.left + PLOT.width * (length > 1 ? index / (length - 1) : 0.5);
  const y = (value: number): number => PLOT.top + PLOT.height * (1 - value);
  const path = ({ values }: Series): string =>
    values
      .map((value, i) => (value === null ? "" : `${values[i - 1] == null ? "M" : "L"}${x(i)} ${y(value)}`))
      .join("");
  const listed = ({ values }: Series): string =>
    values.map((value) => (value === null ? "–" : format(value))).join(", ");
  const ticks = Array.from({ length }, (_, index) => index).filter((index) => index % Math.ceil(length / 10) === 0);
  return (
    <figure class="lines">
      <svg viewBox="0 0 510 212" role="img" aria-label={series.map((one) => `${one.name}: ${listed(one)}`).join("; ")}>
        {[0, 0.25, 0.5, 0.75, 1].map((value) => (
          <>
            <path class="grid" d={`M${PLOT.left - 6} ${y(value)}h${PLOT.width + 12}`} />
            <text x={PLOT.left - 14} y={y(value) + 4} text-anchor="end">
              {format(value)}
            </text>
          </>
        ))}
        {ticks.map((index) => (
          <text x={x(index)} y={y(0) + 19} text-anchor="middle">
            {index + 1}
          </text>
        ))}
        <text x={PLOT.left + PLOT.width / 2} y={y(0) + 36} text-anchor="middle">
          {axis}
        </text>
        {series.map((one, index) => (
          <g class={`series-${index % 6}`}>
            <path d={path(one)} />
            {one.values.map(
              (value, i) =>
                value !== null && (
                  <circle cx={x(i)} cy={y(value)} r={length > 30 ? 2 : 4}>
                    <title>{`${one.name}, ${axis} ${i + 1}: ${format(value)}`}</title>
                  </circle>
                ),
            )}
          </g>
        ))}
      </svg>
      <figcaption>
        {series.map((one, index) => (
          <div class={`series-${index % 6}`}>
            <i class="dot" /> <span class="clip">{one.name}</span>
            {length <= 6 && <span class="note">{listed(one)}</span>}
          </div>
        ))}
      </figcaption>
    </figure>
  );
}
