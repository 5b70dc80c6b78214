import * as z from "zod/mini";
import { wholeNumber } from "../../src/shared/schemas.ts";
import { count } from "../../src/shared/text.ts";

const bounds = z.strictObject({ min: z.optional(wholeNumber), max: z.optional(wholeNumber) }).check(
  z.refine(({ min = 0, max = Infinity }) => min <= max, "has a min above its max"),
  z.refine(({ min = 0, max }) => min > 0 || max !== undefined, {
    error: "allows any count. Give a min above 0, or a max",
    when: ({ issues }) => issues.length === 0,
  }),
);

/** An exact count, or a range. */
export const timesSchema = z.union([wholeNumber, bounds], "must be a count, or { min, max }");

export interface Range {
  /** Follows a claim: " exactly 2 times". Empty for the default, at least once. */
  words: string;
  holds(amount: number): boolean;
  /** Whether the answer is the same for every amount from `least` to `most`. */
  settled(least: number, most: number): boolean;
}

export function rangeOf(times: z.input<typeof timesSchema> | undefined): Range {
  const { min = 0, max = Infinity } = typeof times === "object" ? times : { min: times ?? 1, max: times };
  return {
    words: times === undefined ? "" : ` ${inWords(min, max)}`,
    holds: (amount) => amount >= min && amount <= max,
    settled: (least, most) => most < min || least > max || (least >= min && most <= max),
  };
}

function inWords(min: number, max: number): string {
  if (min === max) return `exactly ${count(min, "time")}`;
  if (max === Infinity) return `at least ${count(min, "time")}`;
  return min === 0 ? `at most ${count(max, "time")}` : `${min} to ${count(max, "time")}`;
}
