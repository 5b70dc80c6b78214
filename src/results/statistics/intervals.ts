import type { Estimate } from "../types.ts";

const Z = 1.959964;
const RESAMPLES = 2000;
/** Above this many cases the bootstrap's normal limit stands in for resampling. */
const MOST_RESAMPLED = 1000;
/** The lower 5% Poisson bounds for 1, 2 and 3 events. */
const POISSON_BOUNDS = new Map([
  [1, 0.051293],
  [2, 0.355362],
  [3, 0.817691],
]);

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** Adds in ascending order, so that the result does not depend on the order in which shards were merged. */
export function mean(values: readonly number[]): number {
  return sum(Float64Array.from(values).sort()) / values.length;
}

/**
 * A share of cases, with Wilson's interval. Within three cases of either end, where Wilson's covers too seldom, it is
 * widened to the Poisson bound (Brown, Cai and DasGupta 2001).
 */
export function estimateRate(outcomes: readonly number[]): Estimate | undefined {
  const cases = outcomes.length;
  if (cases === 0) return undefined;
  const value = mean(outcomes);
  return { value, low: lowerBound(value, cases), high: 1 - lowerBound(1 - value, cases), cases };
}

function lowerBound(rate: number, cases: number): number {
  if (rate === 0) return 0;
  const spread = Z * Math.sqrt((rate * (1 - rate)) / cases + Z ** 2 / (4 * cases ** 2));
  const wilson = (rate + Z ** 2 / (2 * cases) - spread) / (1 + Z ** 2 / cases);
  return Math.min(wilson, (POISSON_BOUNDS.get(Math.round(rate * cases)) ?? Infinity) / cases);
}

/** The mean of one score for each case. Scores that are all 0 or 1 are a rate. */
export function estimateScore(scores: readonly number[], seed: number): Estimate | undefined {
  if (scores.every((score) => score === 0 || score === 1)) return estimateRate(scores);
  // Each end of the scale weighs a quarter of a case: more than that makes mid-scale intervals too wide.
  return bootstrap(scores, [...scores.flatMap((score) => [score, score, score, score]), 0, 1], seed);
}

/** The mean of one paired difference for each case. `range` is the most that one could be, where that is known. */
export function estimateDifference(differences: readonly number[], seed: number, range = 0): Estimate | undefined {
  if (differences.length === 0) return undefined;
  const reach = differences.reduce((largest, difference) => Math.max(largest, Math.abs(difference)), 0) || range;
  return bootstrap(differences, [...differences, -reach, reach], seed);
}

/** A percentile bootstrap. It draws from `values` with both extremes added, or a few that agree would claim certainty. */
function bootstrap(values: readonly number[], widened: number[], seed: number): Estimate {
  const cases = values.length;
  const value = mean(values);
  const pool = Float64Array.from(widened).sort();
  const [low, high] = cases > MOST_RESAMPLED ? normalLimit(pool, cases) : resample(pool, cases, seed);
  return { value, low: Math.min(low, value), high: Math.max(high, value), cases };
}

function resample(pool: Float64Array, draws: number, seed: number): [number, number] {
  const means = new Float64Array(RESAMPLES);
  let state = seed | 0;
  for (let index = 0; index < RESAMPLES; index++) {
    let total = 0;
    for (let draw = 0; draw < draws; draw++) {
      // A 32-bit linear congruential generator, of which only the high bits are used.
      state = (Math.imul(state, 1664525) + 1013904223) | 0;
      total += pool[Math.floor(((state >>> 0) / 2 ** 32) * pool.length)]!;
    }
    means[index] = total / draws;
  }
  means.sort();
  const tail = RESAMPLES * 0.025;
  return [means[tail - 1]!, means[RESAMPLES - tail]!];
}

function normalLimit(pool: Float64Array, draws: number): [number, number] {
  const centre = sum(pool) / pool.length;
  const variance = sum(pool.map((value) => (value - centre) ** 2)) / pool.length;
  const spread = Z * Math.sqrt(variance / draws);
  return [Math.max(centre - spread, pool[0]!), Math.min(centre + spread, pool.at(-1)!)];
}
