import fc from "fast-check";
import { expect, test } from "vitest";
import { KnownValues } from "../../src/cassette/volatile/known-values.ts";
import { Volatile } from "../../src/cassette/volatile/volatile.ts";
import { Comparison } from "../../src/cassette/volatile/comparison.ts";
import { withLearnedFacts } from "../../src/cassette/volatile/volatile-facts.ts";
import { Secrets } from "../../src/secrets/secrets.ts";
import { digest } from "../../src/shared/digest.ts";

const secrets = new Secrets();
const bytes = (seed, length) =>
  Buffer.from([0, 1, 2].map((part) => digest(`${seed} ${part}`)).join(""), "hex").subarray(0, length);
const shapes = {
  hex: (seed) => bytes(seed, 8).toString("hex"),
  "short hex": (seed) => `commit ${bytes(seed, 4).toString("hex").slice(1)}`,
  base64: (seed) => bytes(seed, 18).toString("base64"),
  base64url: (seed) => bytes(seed, 16).toString("base64url"),
  prefixed: (seed) => `ses_${bytes(seed, 15).toString("base64url")}.log`,
  base36: (seed) => BigInt(`0x${bytes(seed, 7).toString("hex")}`).toString(36),
};

test.for(Object.keys(shapes))("nearly every id is learned from two runs, and then matches a third: %s", (shape) => {
  const outcomes = fc.sample(fc.nat(), { seed: 1, numRuns: 5000 }).map((seed, index) => {
    const [recorded, checked, replayed] = ["a", "b", "c"].map(
      (run) => `Made ${shapes[shape](`${seed} ${index} ${run}`)} just now`,
    );
    const learner = new Volatile({ known: new KnownValues(), secrets });
    const comparison = new Comparison([], "all");
    if (learner.compare(recorded, checked, comparison)) return "not learned";
    learner.accept(comparison);
    const stored = learner.masked(recorded, "");
    const cassette = {
      text: stored,
      exchanges: [],
      clock: { timeZone: "UTC" },
      volatile: withLearnedFacts({}, learner),
    };
    return new Volatile({ known: new KnownValues(), secrets }, cassette).compare(stored, replayed, new Comparison([]))
      ? `${recorded} / ${replayed}`
      : "matched";
  });
  expect(outcomes.filter((outcome) => outcome !== "matched" && outcome !== "not learned")).toEqual([]);
  expect(outcomes.filter((outcome) => outcome === "not learned").length).toBeLessThan(15);
});
