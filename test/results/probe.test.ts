import fc from "fast-check";
import { expect, test } from "vitest";
import { changedRequest } from "../../src/network/channels/http/changed-request.ts";
import { actionOf } from "../../src/probe/action.ts";
import { excessOf, needsRound } from "../../src/probe/rounds.ts";
import { sampleSteps } from "../../src/probe/sample.ts";
import { describeSpend, spendOf } from "../../src/probe/spend.ts";
import { probeVerdict } from "../../src/probe/verdict.ts";
import { sumUsage } from "../../src/trajectory/usage.ts";

const call = (name, args = {}) => actionOf({ toolCalls: [{ name, args }] });
const [A, B] = [call("a"), call("b")];

/** The verdict on `cases` cases of `each` steps, where the two functions give each side's reply. */
function verdictOn(recorded, control, current, { cases = 20, each = 1 } = {}) {
  const steps = Array.from({ length: cases * each }, (_, index) => {
    const step = { id: String(index % cases), recorded, rounds: [] };
    while (needsRound(step)) step.rounds.push({ control: control(), current: current() });
    return step;
  });
  return probeVerdict(steps, 0).verdict;
}

test("a recorded stray neither raises an alarm nor hides a change", () => {
  expect(
    verdictOn(
      call("stray"),
      () => A,
      () => A,
    ),
  ).not.toBe("changed");
  expect(
    verdictOn(
      call("stray"),
      () => A,
      () => B,
    ),
  ).toBe("changed");
  expect(
    verdictOn(
      B,
      () => A,
      () => B,
    ),
  ).toBe("changed");
});

test("arguments that never repeat hide no change of tool, and prove no sameness", () => {
  let made = 0;
  const write = () => call("write", { text: made++ });
  expect(verdictOn(write(), write, () => B)).toBe("changed");
  expect(verdictOn(write(), write, write)).toBe("inconclusive");
});

test("many steps of a few cases decide nothing", () => {
  for (const current of [A, B])
    expect(
      verdictOn(
        A,
        () => A,
        () => current,
        { cases: 5, each: 30 },
      ),
    ).toBe("inconclusive");
  expect(
    verdictOn(
      A,
      () => A,
      () => B,
      { cases: 6 },
    ),
  ).toBe("changed");
  expect(
    verdictOn(
      A,
      () => A,
      () => A,
      { cases: 6 },
    ),
  ).toBe("within noise");
});

test("steps that moved in half of a small suite are not called noise", () => {
  const steps = [A, A, A, A, B, B, B, B].map((current, id) => {
    const round = { control: A, current };
    return { id: String(id), recorded: A, rounds: current === A ? [round] : [round, round] };
  });
  expect(probeVerdict(steps, 0)).toMatchObject({
    verdict: "inconclusive",
    doubts: [expect.stringContaining("4 of 8 cases")],
  });
});

test("an edit with no effect scores 0 on average, whatever the model's habits and the recording", () => {
  const actions = [A, call("a", { x: 1 }), call("a", { x: 2 }), B];
  const weights = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 4, maxLength: 4 });
  const property = fc.property(weights, fc.constantFrom(...actions), (weight, recorded) => {
    const total = weight.reduce((sum, each) => sum + each);
    const expected = (rounds) => {
      if (!needsRound({ recorded, rounds })) return excessOf({ recorded, rounds });
      const outcomes = actions.flatMap((control, i) =>
        actions.map(
          (current, j) => ((weight[i] * weight[j]) / total ** 2) * expected([...rounds, { control, current }]),
        ),
      );
      return outcomes.reduce((sum, each) => sum + each);
    };
    expect(expected([])).toBeCloseTo(0, 9);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test("the sample follows the seed alone, spreads over the cases, and does not grow with the suite", () => {
  const suite = (cases) => Array.from({ length: cases * 12 }, (_, n) => ({ id: `case-${n % cases}`, key: String(n) }));
  const sample = sampleSteps(suite(200), { seed: 1 });
  expect(sampleSteps(suite(200).reverse(), { seed: 1 })).toEqual(sample);
  expect(sampleSteps(suite(200), { seed: 2 })).not.toEqual(sample);
  expect(new Set(sample.map(({ id }) => id)).size).toBe(80);
  expect([5, 40, 1000].map((cases) => sampleSteps(suite(cases), { seed: 1 }).length)).toEqual([20, 80, 80]);
});

test("another model is named where the request named its own", () => {
  const to = (url, body) => {
    const { wire } = changedRequest({ url: new URL(url), headers: new Headers(), body: JSON.stringify(body) }, body, {
      model: "new",
    });
    return [wire.url.pathname, JSON.parse(wire.body)];
  };
  expect(to("http://localhost/v1/messages", { model: "old" })).toEqual(["/v1/messages", { model: "new" }]);
  expect(to("http://localhost/v1beta/models/old:generateContent", {})).toEqual([
    "/v1beta/models/new:generateContent",
    {},
  ]);
});

test("a cost is given only when every price and count is known", () => {
  const bill = { model: "house", usage: sumUsage([{ inputTokens: 1e6, outputTokens: 1e5 }]) };
  const described = (...bills) => describeSpend(spendOf(bills, { house: { input: 2, output: 10 } }));
  expect(described(bill, bill)).toBe("2 calls, 2,200,000 tokens, $6.00");
  expect(described(bill, { model: "house", isUnknown: true })).toBe(
    "2 calls, 1,100,000 tokens and 1 call with no token counts, cost unknown",
  );
});
