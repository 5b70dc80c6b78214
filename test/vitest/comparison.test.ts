import fc from "fast-check";
import { expect, test } from "vitest";
import { selectorFor } from "../../src/cases/select.ts";
import { compareEntries } from "../../src/results/baselines/compare.ts";
import { sharedFactors, withoutShared, withShared } from "../../src/results/baselines/shared-factors.ts";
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

const FACTORS = {
  model: "large",
  "later model": "small",
  "file a.ts": "1",
  node: "20",
  replies: "r",
  steps: "a:1 b:2 c:3",
};
const causeOf = (factors, changes = {}) =>
  compareEntries(
    entry({ factors: FACTORS }),
    entry({ factors: { ...FACTORS, ...factors }, ...changes }, { finalResponse: "" }),
    {
      scoreRegresses: true,
    },
  ).attribution;

test.for([
  [{}, "unknown"],
  [{ node: "24" }, "Node 20 → 24, model output held fixed"],
  [{ node: "24", "file a.ts": "2" }, "a.ts changed, model output held fixed; also Node 20 → 24"],
  [{ node: "24", replies: "s", steps: "a:9 d:2" }, "sampling noise; also Node 20 → 24"],
  [{ replies: "s", steps: "a:1 c:3 b:9" }, "nothing changed: sampling noise"],
  [{ replies: "s", steps: "a:1 c:3 d:9" }, "unknown: the requests changed, but no source or setting did"],
  [{ model: "small", "later model": "large" }, "unknown"],
  [
    Object.fromEntries(["a", "b", "c", "d", "e"].map((name) => [`file ${name}.ts`, "2"])),
    "a.ts changed, b.ts added, c.ts added, 2 more files changed, model output held fixed",
  ],
])("attributes %j", ([factors, wanted]) => expect(causeOf(factors)).toBe(wanted));

test("does not blame the model for the calls that a divergence cut off", () => {
  const diverged = { outcome: "failed", score: undefined };
  expect(causeOf({ "later model": undefined }, diverged)).toBe("unknown");
  expect(causeOf({ "later model": undefined, model: undefined }, diverged)).toBe("unknown");
  expect(causeOf({ "later model": undefined })).toBe("model large, small → large");
  expect(causeOf({ "later model": "tiny" }, diverged)).toBe("model large, small → large, tiny");

  const inFormat1 = (models) => entry({ ...diverged, models, fingerprint: { ...fingerprint, model: "other" } });
  expect(exactly(inFormat1(["large"])).attribution).toBe("unknown");
  expect(exactly(inFormat1(["huge"])).attribution).toBe("model large, small → huge");
});

test("reads the environment out of a format 1 digest, and does not vouch for its requests", () => {
  // Version 0.1.0 wrote this digest on Node 20 and Linux.
  const before = entry({ fingerprint: { ...fingerprint, environment: "a0b76fb319f6bf40" } });
  const factors = { node: "24", system: "linux", retread: "0.1.0", seed: "0" };
  const against = (moved) =>
    compareEntries(before, entry({ factors, fingerprint: { ...fingerprint, ...moved } }, { finalResponse: "" }), {})
      .attribution;
  expect(against({ harness: "other" })).toBe(
    "the harness or its task changed, model output held fixed; also Node 20 → 24",
  );
  expect(against({ sample: "other" })).toMatch(/^unknown: model resampled/);
});

test("a baseline gives back each case's factors, whichever it shares", () => {
  const factors = fc.dictionary(fc.constantFrom("model", "file a", "file b", "prompt"), fc.constantFrom("", "1", "2"));
  fc.assert(
    fc.property(fc.array(fc.record({ factors })), factors, (cases, later) => {
      const shared = sharedFactors(cases);
      for (const each of [later, ...cases.map((one) => one.factors)]) {
        expect(withShared(JSON.parse(JSON.stringify(withoutShared(each, shared))), shared)).toEqual(each);
      }
    }),
    { seed: 1 },
  );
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
