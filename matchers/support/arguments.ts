import { isObject } from "../../src/shared/json.ts";
import { show } from "./show.ts";

/** A matcher was called wrongly. `defineMatcher` adds the matcher's name. */
export class Misuse extends Error {}

/** What an argument may be: in words, and as a test. */
export type Kind = readonly [description: string, test: (value: unknown) => boolean];

export const anything: Kind = ["anything", () => true];
export const flag: Kind = ["true or false", (value) => typeof value === "boolean"];
export const text: Kind = ["text that is not empty", (value) => typeof value === "string" && value !== ""];
export const textOrRegExp: Kind = [
  "text that is not empty, or a regular expression",
  (value) => text[1](value) || value instanceof RegExp,
];

export const filledList: Kind = ["a list that is not empty", (value) => Array.isArray(value) && value.length > 0];

export function wholeNumber(least: number): Kind {
  return [`a whole number from ${least} up`, (value) => Number.isInteger(value) && (value as number) >= least];
}

export function oneOf(...words: string[]): Kind {
  return [`one of ${words.map((word) => show(word)).join(", ")}`, (value) => words.includes(value as string)];
}

export function listOf([description, test]: Kind): Kind {
  return [`a list in which each item is ${description}`, (value) => Array.isArray(value) && value.every(test)];
}

export function check(label: string, value: unknown, [description, test]: Kind): void {
  if (!test(value)) throw new Misuse(`${label} must be ${description}, but it is ${show(value)}.`);
}

/** Refuses a field that `kinds` does not name, since a misspelt option would loosen the check. */
export function checkFields(label: string, value: unknown, kinds: Record<string, Kind>): void {
  const known = Object.keys(kinds).join(", ");
  check(label, value, [`an object with any of ${known}`, (item) => isObject(item) && !(item instanceof RegExp)]);
  for (const [key, item] of Object.entries(value as object)) {
    if (!Object.hasOwn(kinds, key)) throw new Misuse(`${show(key)} is not known in ${label}. Use ${known}.`);
    if (item !== undefined) check(key, item, kinds[key]!);
  }
}
