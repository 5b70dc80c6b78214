import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { result, summaryOf } from "./results.ts";

const many = (amount, outcomes, prefix = "case") =>
  Array.from({ length: amount }, (_, index) => result(`${prefix}-${index}`, outcomes));

describe("rates", () => {
  test("pass@k and pass^k equal a count over every choice of k trials", () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom(0, 1), { minLength: 1, maxLength: 7 }), (outcomes) => {
        const { passAtK, passHatK } = summaryOf([result("a", outcomes)]);
        const choices = Array.from({ length: 2 ** outcomes.length }, (_, bits) =>
          outcomes.filter((_, index) => (bits >> index) & 1),
        );
        for (let k = 1; k <= outcomes.length; k++) {
          const ofK = choices.filter(({ length }) => length === k);
          expect(passAtK[k - 1]).toBeCloseTo(ofK.filter((chosen) => chosen.includes(1)).length / ofK.length, 12);
          expect(passHatK[k - 1]).toBeCloseTo(ofK.filter((chosen) => !chosen.includes(0)).length / ofK.length, 12);
        }
      }),
      { seed: 1 },
    );
  });

  test("errors are never scored, and each rate says how many cases it covers", () => {
    const summary = summaryOf([
      result("a", [1, 1]),
      result("b", [1, "provider-error"]),
      result("c", ["inconclusive", "inconclusive"]),
      result("d", [], { status: "skipped" }),
    ]);
    expect(summary).toMatchObject({
      passed: 1,
      errored: 2,
      skipped: 1,
      passHatK: [1, 1],
      casesAtK: [2, 1],
      passRate: { value: 1, cases: 1 },
    });
  });

  test("a divergence lowers the pass rate and has no score", () => {
    expect(summaryOf([result("a", [1]), result("b", ["divergence"])])).toMatchObject({
      passRate: { value: 0.5, cases: 2 },
      score: { value: 1, cases: 1 },
    });
  });

  test("a file that fails to load withholds every rate", () => {
    const summary = summaryOf(many(3, [1]), {
      errors: [{ file: "hard.bench-case.ts", failureClass: "bad-configuration", message: "Unexpected token" }],
    });
    expect(summary).toMatchObject({ passed: 3, passRate: undefined, score: undefined, passAtK: [], exitCode: 2 });
    expect(summary.warnings).toEqual([expect.stringContaining("No rates are given")]);
  });

  test("the interval is Wilson's, and claims no certainty at either end", () => {
    // Newcombe (1998) gives 0.2553 to 0.3662 for 81 of 263, and 0 to 0.1611 for 0 of 20.
    const { low, high } = summaryOf([...many(81, [1]), ...many(182, [0], "other")]).passRate;
    expect([low, high].map((bound) => bound.toFixed(4))).toEqual(["0.2553", "0.3662"]);
    expect(summaryOf(many(20, [0])).passRate).toMatchObject({ low: 0, high: expect.closeTo(0.1611, 4) });
    expect(summaryOf(many(20, [1])).score).toMatchObject({ low: expect.closeTo(0.8389, 4), high: 1 });
    expect(summaryOf(many(2, [0.9])).score.low).toBeLessThan(0.5);
  });

  test("the normal limit takes over from resampling without a jump", () => {
    const width = (amount) => {
      const { low, high } = summaryOf(
        Array.from({ length: amount }, (_, index) => result(`c${index}`, [(index % 10) / 10])),
      ).score;
      return high - low;
    };
    expect(width(1001) / width(1000)).toBeCloseTo(1, 1);
  });

  test("the order of the cases changes nothing", () => {
    fc.assert(
      fc.property(
        fc.array(fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { minLength: 1, maxLength: 3 }), {
          minLength: 1,
        }),
        (scores) => {
          const cases = scores.map((outcomes, index) =>
            result(`c${index >> 1}`, outcomes, { variant: `v${index % 2}` }),
          );
          expect(JSON.stringify(summaryOf(cases.toReversed()))).toBe(JSON.stringify(summaryOf(cases)));
        },
      ),
      { seed: 1, numRuns: 30 },
    );
  });

  test("variants get Dominance, and count as one case in the overall rate", () => {
    const scores = { best: [1, 1], middle: [1, 0], worst: [0, 0] };
    const summary = summaryOf(
      Object.entries(scores).flatMap(([variant, row]) =>
        row.map((score, index) => result(`c${index}`, [score], { variant })),
      ),
    );
    expect(summary.variants.map(({ name, dominance, tokens }) => [name, dominance, tokens])).toEqual([
      ["best", 0.875, 200],
      ["middle", 0.5, 200],
      ["worst", 0.125, 200],
    ]);
    expect(summary.passRate).toMatchObject({ value: 0.5, cases: 2 });
  });
});

describe("exit code", () => {
  const flaky = result("flaky", [1], { flaky: true });
  const worsening = [
    result("a", [1]),
    flaky,
    result("b", [0]),
    result("c", ["harness-crash"]),
    result("d", ["bad-configuration"]),
  ];

  test("follows the precedence 2, 3, 1, 4, 0", () => {
    expect(worsening.map((_, index) => summaryOf(worsening.slice(0, index + 1)).exitCode)).toEqual([0, 4, 1, 3, 2]);
  });

  test("a run in which nothing ran is not green, but an empty shard is", () => {
    const skipped = [result("a", [], { status: "skipped" })];
    expect(summaryOf(skipped).exitCode).toBe(2);
    expect(summaryOf(skipped, { mayBeEmpty: true }).exitCode).toBe(0);
  });

  test.each([
    ["a known failure", [0], { state: "same" }, 0],
    ["a known timeout", ["timeout"], { state: "same" }, 0],
    ["a new failure that was written down", [0], { state: "new", accepted: true }, 0],
    ["a failure whose baseline is missing", [0], { state: "new", accepted: false }, 1],
    ["a regression", [0], { state: "regression" }, 1],
    ["a divergence", ["divergence"], { state: "same" }, 1],
    ["a divergence behind a known failure", [0, "divergence"], { state: "same" }, 1],
    ["an outage", ["provider-error"], { state: "same" }, 3],
  ])("the regressions gate on %s", (_name, outcomes, baseline, exitCode) => {
    const cases = [result("a", outcomes, { baseline })];
    expect(summaryOf(cases, { gate: "regressions" }).exitCode).toBe(exitCode);
    expect(summaryOf(cases).exitCode).not.toBe(0);
  });
});
