import { inspect, types } from "node:util";
import { configError } from "../../shared/errors.ts";
import { isObject } from "../../shared/json.ts";

/** What an option must be, in words, and the test for it. */
export type Kind = [wanted: string, test: (value: unknown) => boolean];

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";
const isTexts = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === "string");

export const TEXT: Kind = ["a string", isText];
export const TEXTS: Kind = ["a list of strings", isTexts];
export const NAMES: Kind = ["a string or a list of strings", (value) => isText(value) || isTexts(value)];
export const FLAG: Kind = ["true or false", (value) => typeof value === "boolean"];
export const TABLE: Kind = ["an object", isObject];
export const VARIABLES: Kind = [
  "an object of strings",
  (value) => isObject(value) && Object.values(value).every((item) => item === undefined || typeof item === "string"),
];
const FUNCTION: Kind = ["a function", (value) => typeof value === "function"];

export function oneOf(choices: string[]): Kind {
  return [`one of ${choices.join(", ")}`, (value) => choices.includes(value as string)];
}

/** A list of strings, and of the other values that pass `test`. */
export function listOf(items: string, test: (item: unknown) => boolean): Kind {
  return [`a list of ${items}`, (value) => Array.isArray(value) && value.every((item) => isText(item) || test(item))];
}

const PATTERNS = listOf("patterns", types.isRegExp);

export const PROGRAM_OPTIONS: Record<string, Kind> = {
  name: TEXT,
  env: VARIABLES,
  sandbox: FLAG,
  watch: TEXTS,
  version: ["a string or a function", (value) => isText(value) || typeof value === "function"],
  volatile: PATTERNS,
  dropFields: TEXTS,
  optionalCalls: PATTERNS,
  ignoreHosts: TEXTS,
  keepHeaders: TEXTS,
  isToolError: FUNCTION,
  isUnknownTool: FUNCTION,
};

/** Checks options by hand: every case file does this as it loads, and a schema library takes longer to import. */
export function checkOptions(owner: string, options: unknown, kinds: Record<string, Kind>): void {
  if (!isObject(options)) throw configError(`${owner} takes an object of options, not ${inspect(options)}.`);
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(kinds, name)) {
      throw configError(`${owner} has no option "${name}". It takes ${Object.keys(kinds).sort().join(", ")}.`);
    }
    const [wanted, test] = kinds[name]!;
    if (value !== undefined && !test(value)) {
      // Variables may hold secrets.
      const given = name === "env" ? "" : `, not ${inspect(value)}`;
      throw configError(`The option "${name}" of ${owner} must be ${wanted}${given}.`);
    }
  }
}
