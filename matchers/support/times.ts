import { count } from "../../src/shared/text.ts";
import type { Times } from "../types.ts";
import { checkFields, Misuse, wholeNumber } from "./arguments.ts";

export interface Range {
  /** Follows a claim: " exactly 2 times". Empty for the default, at least once. */
  words: string;
  holds(amount: number): boolean;
  /** Whether the answer is the same for every amount from `least` to `most`. */
  settled(least: number, most: number): boolean;
}

export function rangeOf(times: Times | undefined): Range {
  const bounds = typeof times === "object" ? times : { min: times ?? 1, max: times };
  const whole = wholeNumber(0);
  if (typeof times === "object") checkFields("times", times, { min: whole, max: whole });
  else checkFields("the options", { times }, { times: whole });
  const { min = 0, max = Infinity } = bounds;
  if (min > max) throw new Misuse(`times has a min of ${min}, above its max of ${max}.`);
  if (min === 0 && max === Infinity) throw new Misuse("times allows any count. Give a min above 0, or a max.");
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
