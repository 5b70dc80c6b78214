import type { Estimate, Summary } from "../results/types.ts";
import { count } from "../shared/text.ts";

/** A share from 0 to 1. Only all and none read as 100% and 0%. */
export function percent(share: number): string {
  if (share > 0.999 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.001) return "<0.1%";
  return `${Number((share * 100).toFixed(1))}%`;
}

export function score(value: number): string {
  return value.toFixed(2);
}

/** "80% over 10 cases (95% interval 49% to 94.3%)". */
export function withInterval({ value, low, high, cases }: Estimate, format: (value: number) => string): string {
  return `${format(value)} over ${count(cases, "case")} (95% interval ${format(low)} to ${format(high)})`;
}

export function firstLine(text: string): string {
  return text.trimStart().split("\n", 1)[0] ?? "";
}

/** An error outside any case, with its file unless the message already starts with it. */
export function runError({ file, message }: Summary["errors"][number]): string {
  return file === undefined || message.startsWith(file) ? message : `${file}: ${message}`;
}
