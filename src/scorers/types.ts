import * as z from "zod/mini";
import { callback, nonBlankText } from "../shared/schemas.ts";
import type { Trajectory } from "../trajectory/types.ts";

/* oxlint-disable typescript/no-explicit-any -- Each scorer declares the types that it takes, as autoevals' do. */

/**
 * What a scorer is given for one trial.
 *
 * @example
 * const oneStep = ({ trajectory }: ScorerArgs) => Number(trajectory.steps.length === 1);
 */
export interface ScorerArgs {
  /** The prompt, with a list of turns joined. Without one, a simulated user's first turn, or else the case's `input`. */
  input: any;
  /** The agent's final answer, as text. For a scorer of lists or numbers, parse it first. */
  output: string;
  /** The case's `expected`. */
  expected: any;
  /** The case's `input`, such as its row of a dataset. */
  metadata: any;
  trajectory: Trajectory;
}
/* oxlint-enable typescript/no-explicit-any */

/**
 * What a scorer may return in place of a number.
 *
 * @example
 * const score: Score = { name: "brevity", score: 0.5, metadata: { rationale: "Twice as long as needed" } };
 */
export interface Score {
  /** Default: the function's name. */
  name?: string;
  /** From 0 to 1. Anything else is inconclusive. */
  score: number | null;
  /** Shown in the report. `rationale` is shown as the reason. */
  metadata?: Record<string, unknown>;
}

/**
 * Rates one trial. autoevals' scorers have this shape.
 *
 * @example
 * const exact: Scorer = ({ output, expected }) => Number(output === expected);
 */
export type Scorer = (args: ScorerArgs) => Score | number | Promise<Score | number>;

const scorer = callback<Scorer>();

export const scorersSchema = z.union(
  [z.array(scorer), z.record(nonBlankText, scorer)],
  "must be a list of scorers, or a table of them by name",
);

export const thresholdsSchema = z.record(z.string(), z.number().check(z.gte(0), z.lte(1)));
