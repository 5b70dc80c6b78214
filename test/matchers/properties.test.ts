import fc from "fast-check";
import { expect, test } from "vitest";
import { matchers } from "../../matchers/index.ts";
import { pairUp } from "../../matchers/support/pairing.ts";
import { compile, differences } from "../../matchers/support/pattern.ts";
import { call, run } from "./support.ts";

const settings = { seed: 5, numRuns: 2000 };
const passes = (name, ...args) => matchers[name].call({}, ...args).pass;

/** The size of the best pairing, found by trying every one. */
function bestPairing([first, ...rest], right, fits) {
  if (first === undefined) return 0;
  const taking = right.map((item, index) =>
    fits(first, item) ? 1 + bestPairing(rest, right.toSpliced(index, 1), fits) : 0,
  );
  return Math.max(bestPairing(rest, right, fits), ...taking);
}

test("pairUp leaves over as few as a brute-force pairing", () => {
  const right = [0, 1, 2, 3, 4, 5];
  const fits = (partners, item) => partners.includes(item);
  fc.assert(
    fc.property(fc.array(fc.subarray(right, { maxLength: 3 }), { maxLength: 7 }), (left) => {
      const best = bestPairing(left, right, fits);
      const over = pairUp(left, right, fits);
      expect([over.left.length, over.right.length]).toEqual([left.length - best, right.length - best]);
      const paired = right.filter((item) => !over.right.includes(item));
      expect(
        bestPairing(
          left.filter((item) => !over.left.includes(item)),
          paired,
          fits,
        ),
      ).toBe(best);
    }),
    settings,
  );
});

test("toMatchTrajectory agrees with a brute-force pairing in every mode and rule", () => {
  const args = fc.dictionary(fc.constantFrom("x", "y"), fc.constantFrom(1, 2), { noNullPrototype: true });
  const someCall = fc.record({ name: fc.constantFrom("a", "a", "a", "b"), args });
  const within = (part, whole) => Object.entries(part).every(([key, value]) => whole[key] === value);
  const rules = {
    exact: (wanted, got) => within(wanted, got) && within(got, wanted),
    superset: within,
    subset: (wanted, got) => within(got, wanted),
    ignore: () => true,
  };
  const outcomes = new Set();
  fc.assert(
    fc.property(
      fc.array(someCall, { minLength: 1, maxLength: 5 }),
      fc.array(someCall, { maxLength: 5 }),
      fc.constantFrom(...Object.keys(rules)),
      (reference, calls, rule) => {
        const fits = (wanted, got) => wanted.name === got.name && rules[rule](wanted.args, got.args);
        const best = bestPairing(reference, calls, fits);
        const expected = {
          strict: reference.length === calls.length && reference.every((wanted, index) => fits(wanted, calls[index])),
          unordered: best === reference.length && best === calls.length,
          subset: best === calls.length,
          superset: best === reference.length,
        };
        const trajectory = run([...calls.map(({ name, args }) => call(name, args)), "Done."]);
        for (const [mode, pass] of Object.entries(expected)) {
          const result = matchers.toMatchTrajectory.call({}, trajectory, reference, { mode, args: rule });
          expect(result.pass).toBe(pass);
          expect(result.message()).toMatch(/\n\n\S/);
          outcomes.add(`${mode} ${pass}`);
        }
      },
    ),
    settings,
  );
  expect(outcomes.size).toBe(8);
});

test("toMakeProgress finds a loop exactly when a regular expression does", () => {
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 16, size: "max" }),
      fc.integer({ min: 1, max: 3 }),
      (names, maxRepeats) => {
        const loops = new RegExp(`(.+)\\1{${maxRepeats}}`).test(names.join(""));
        expect(passes("toMakeProgress", run([...names.map((name) => call(name)), "Done."]), { maxRepeats })).toBe(
          !loops,
        );
      },
    ),
    settings,
  );
});

test("a JSON value matches itself, and a mismatch is always explained", () => {
  const json = fc.jsonValue({ maxDepth: 3, stringUnit: fc.constantFrom("a", "b") });
  fc.assert(
    fc.property(json, json, fc.constantFrom("exact", "superset", "subset"), (pattern, other, keys) => {
      expect(compile(pattern, keys)(structuredClone(pattern))).toBe(true);
      expect(differences(pattern, other, "value", keys).length === 0).toBe(compile(pattern, keys)(other));
    }),
    settings,
  );
});
