import { resolve } from "node:path";
import type * as z from "zod/mini";
import { RetreadError } from "../shared/errors.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { type Collected, collectResults, type programmaticCollectSchema } from "./collect-results.ts";
import { excerpt } from "./excerpt.ts";
import type { ResultSchema } from "./result-schema.ts";

/**
 * The `programmaticCollect` option of a case.
 *
 * @example
 * const programmaticCollect: ProgrammaticCollect = { dir: "answers", schema: Answer, expected: 20 };
 */
export interface ProgrammaticCollect<T = unknown> extends z.input<typeof programmaticCollectSchema> {
  /** What each result must fit. */
  schema?: ResultSchema<T>;
}

/** Collects a run's results, and fails its case when any is missing, duplicated or invalid. */
export function programmaticCollect<T>(
  trajectory: Trajectory,
  option: true | string | ProgrammaticCollect<T>,
): Collected<T> {
  const given = typeof option === "object" ? option : { dir: option === true ? undefined : option };
  const { dir = "results", schema, ...options }: ProgrammaticCollect<T> = given;
  const collected = collectResults(resolve(trajectory.workspace, dir), schema, options);
  if (collected.problems.length === 0) return collected;
  const list = excerpt(collected.problems.map((problem) => `- ${problem}`).join("\n"), 40);
  throw new RetreadError("failed-check", `The results in ${dir} are not complete:\n${list}`);
}
