import type { Estimate, Summary } from "../results/types.ts";
import { count } from "../shared/text.ts";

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
