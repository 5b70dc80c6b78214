import fc from "fast-check";
import { expect, test } from "vitest";
import { selectorFor } from "../../src/cases/select.ts";
import { compareEntries } from "../../src/results/baselines/compare.ts";
import { settingsOf } from "../../src/executor/settings.ts";

const fingerprint = { model: "m", sample: "s", harness: "h", environment: "e" };
const call = (args) => ({ agent: "main", name: "write", args, status: "ok" });
const entry = (changes = {}, trial = {}) => ({
  outcome: "passed",
  score: 1,
  verificationLevel: "compiled",
  models: ["large", "small"],
  trials: [
    {
      outcome: "passed",
      toolCalls: [call({ a: 1, b: 2 })],
      finalResponse: "done",
      files: { "a.txt": "1" },
      usage: { inputTokens: 90, outputTokens: 10 },
      ...trial,
    },
  ],
  fingerprint,
  ...changes,
});
const exactly = (after) => compareEntries(entry(), after, { scoreRegresses: true });
const loosely = (after) =>
  compareEntries(entry(), after, { tolerances: settingsOf("/").tolerances, scoreRegresses: true });

test("names each thing that differs", () => {
  const after = entry(
    { score: 0.5, verificationLevel: "vote" },
    {
      toolCalls: [call({ a: 1, b: 3 }), call({})],
      finalResponse: "gave up",
      files: { "a.txt": "2", "b.txt": "deleted" },
      usage: { inputTokens: 91, outputTokens: 10 },
    },
  );
  expect(exactly(after)).toMatchObject({
    state: "regression",
    differences: [
      "score: 1 → 0.5",
      "verification level: compiled → vote",
      "file a.txt: written with other content",
      "file b.txt: untouched → deleted",
      'tool call 1: write({"a":1,"b":2}) by main: ok → write({"a":1,"b":3}) by main: ok',
      "tool calls: 1 → 2",
      'final answer: "done" → "gave up"',
      "inputTokens: 90 → 91",
    ],
  });
});

test("takes no offence at the order of keys or at another machine", () => {
  const after = entry({ fingerprint: { ...fingerprint, environment: "other" } }, { toolCalls: [call({ b: 2, a: 1 })] });
  expect(exactly(after).state).toBe("same");
  expect(loosely(after)).toMatchObject({ state: "same", caveats: [expect.stringContaining("another Node version")] });
});

test("compares only outcomes and totals where there are tolerances", () => {
  const using = (inputTokens) => ({ finalResponse: "other words", usage: { inputTokens, outputTokens: 10 } });
  expect(loosely(entry({ score: 0.95 }, using(100))).state).toBe("same");
  expect(loosely(entry({}, using(140)))).toMatchObject({
    state: "changed",
    differences: ["tokens per trial: 100 → 150 (+50%)"],
  });
  expect(loosely(entry({ score: 0.9 })).state).toBe("regression");
});

test("does not blame the model for the calls that a divergence cut off", () => {
  const diverged = (models) =>
    entry({ outcome: "failed", score: undefined, models, fingerprint: { ...fingerprint, model: "other" } });
  expect(exactly(diverged(["large"])).attribution).toBe("harness only, model output held fixed");
  expect(exactly(diverged(["huge"])).attribution).toBe("model changed");
});

test("gives no cause when only a check changed", () => {
  const { state, attribution } = exactly(entry({ outcome: "failed", score: 0 }));
  expect([state, attribution]).toEqual(["regression", undefined]);
});

test("deals each case to exactly one shard, evenly", () => {
  fc.assert(
    fc.property(fc.string(), fc.nat(40), fc.integer({ min: 1, max: 7 }), (file, size, count) => {
      const ids = Array.from({ length: size }, (_, index) => `case-${index}`);
      const shards = Array.from({ length: count }, (_, index) => {
        const isSelected = selectorFor(file, { shard: { index: index + 1, count } });
        return ids.filter((id) => isSelected({ id, name: id, tags: [] }));
      });
      expect(shards.flat().sort()).toEqual(ids.toSorted());
      for (const shard of shards) expect(Math.abs(shard.length - size / count)).toBeLessThan(1);
    }),
    { seed: 1 },
  );
});
