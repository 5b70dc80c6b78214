// Schemas for the arguments that several matchers take.
import * as z from "zod/mini";
import { ofType, strictObject, text } from "../../src/shared/schemas.ts";

export { nameOrRegExp, text } from "../../src/shared/schemas.ts";

/** A matcher was called wrongly. `defineMatcher` adds the matcher's name. */
export class Misuse extends Error {}

/** Text to equal, or a regular expression to match. */
export type Name = string | RegExp;

/** Any value, in which a regular expression, an asymmetric matcher, a schema or a predicate may stand for a part. */
export const pattern = z.unknown();

/** Text to look for, or a pattern. Every text contains the empty string, so that one would check nothing. */
export const prosePattern = ofType<unknown>("text that is not empty, or a pattern", (value) =>
  typeof value === "string" ? value !== "" : Object(value) === value,
);

export const agentOption = strictObject({
  /** Looks at this agent's calls only. */
  agent: z.optional(text),
});

export interface AgentOption extends z.input<typeof agentOption> {}
