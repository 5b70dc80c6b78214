import type * as all from "./all.ts";
import type { Matcher } from "./support/define-matcher.ts";

type All = typeof all;

/** A matcher as a method of `expect(…)`, with an overload for its shorthand if it has one. */
type Method<M, R> =
  M extends Matcher<infer Args, infer Short>
    ? [Short] extends [never]
      ? (...args: Args) => R
      : { (...args: Short): R; (...args: Args): R }
    : never;

/**
 * The matchers for a `Trajectory`. Each throws, also under `.not`, when the trajectory cannot answer.
 *
 * @example
 * const assertion: AgentMatchers<void> = expect(trajectory);
 * assertion.toCallTool("search");
 */
export type AgentMatchers<R> = { -readonly [Name in keyof All]: Method<All[Name], R> };
