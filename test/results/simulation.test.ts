import { describe, expect, test } from "vitest";
import { compare } from "../../src/results/compare.ts";
import { result, seeded, summaryOf } from "./results.ts";

const RUNS = Number(process.env.RETREAD_SIMULATIONS ?? 1000);
const CASES = 50;

/** One run of an agent whose chance of passing a trial of each case is given. */
const play = (random, chances, trials) =>
  chances.map((chance, index) =>
    result(
      `case-${index}`,
      Array.from({ length: trials }, () => Number(random() < chance)),
    ),
  );

function shareOf(label, happens) {
  const random = seeded(1);
  const share = Array.from({ length: RUNS }, () => happens(random)).filter(Boolean).length / RUNS;
  if (process.env.RETREAD_SIMULATIONS) console.log(`${label}: ${(share * 100).toFixed(1)}% of ${RUNS} runs`);
  return share;
}

describe.each([
  ["passRate", 1],
  ["score", 4],
  // This one covers within half a point of the upper bound, which 1,000 runs cannot resolve.
  ...(RUNS >= 10_000 ? [["score", 10]] : []),
])("the interval of %s with %i trials a case", (measure, trials) => {
  test.each([0.1, 0.5, 0.9, 0.98])("covers a true rate of %d", (truth) => {
    const coverage = shareOf(`${measure} of ${trials} covers ${truth}`, (random) => {
      const { low, high } = summaryOf(play(random, Array(CASES).fill(truth), trials))[measure];
      return low <= truth && truth <= high;
    });
    expect(coverage).toBeGreaterThanOrEqual(0.92);
    if (truth === 0.5) expect(coverage).toBeLessThanOrEqual(0.97);
  });
});

const verdict = (random, first, second, trials) =>
  compare([
    { name: "a", cases: play(random, first, trials) },
    { name: "b", cases: play(random, second, trials) },
  ]).pairings[0].verdict;

test.each([
  ["0.5", 1, () => 0.5],
  ["0.9", 1, () => 0.9],
  ["0.98", 1, () => 0.98],
  ["mixed", 4, (random) => random()],
])("two equal agents at %s with %i trials a case are seldom called different", (name, trials, chanceOf) => {
  const different = shareOf(`equal agents at ${name} differ`, (random) => {
    const chances = Array.from({ length: CASES }, () => chanceOf(random));
    return verdict(random, chances, chances, trials) !== "within noise";
  });
  expect(different).toBeLessThanOrEqual(0.06);
});

test("an agent at 0.8 is usually called better than one at 0.5", () => {
  const better = shareOf(
    "0.8 beats 0.5",
    (random) => verdict(random, Array(CASES).fill(0.5), Array(CASES).fill(0.8), 1) === "better",
  );
  expect(better).toBeGreaterThan(0.8);
});
