import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { caseOptionsSchema } from "../../src/cases/schema.ts";
import { settingsSchema } from "../../src/executor/settings.ts";
import { defineHarness } from "../../src/harness/define-harness.ts";
import { codex, commandHarness } from "../../src/harness/index.ts";
import { harnessOfHarness } from "../../src/loop/index.ts";
import { parseOptions, problemsOf } from "../../src/shared/options.ts";

const harness = { name: "a", run: () => "" };

test("a misspelt option is told with the nearest name, at any depth", () => {
  expect(problemsOf(settingsSchema, { tolerances: { token: 1 }, prices: { m: { input: 1, ouput: 2 } } })).toEqual([
    "prices.m.output: is missing. It must be a number.",
    'prices.m: Unknown option "ouput". Did you mean "output"?',
    'tolerances: Unknown option "token". Did you mean "tokens"?',
  ]);
  expect(() => harnessOfHarness({ harness, checks: [{ command: "a" }, { command: "b", exitcode: 1 }] })).toThrow(
    'Invalid options for harnessOfHarness: checks[1]: Unknown option "exitcode". Did you mean "exitCode"?',
  );
});

test("parseOptions fills in defaults, or throws every problem as bad configuration", () => {
  const schema = z.strictObject({ size: z._default(z.int(), 3), unit: z.enum(["kg", "lb"]) });
  expect(parseOptions("scale", schema, { unit: "kg" })).toEqual({ size: 3, unit: "kg" });
  expect(() => parseOptions("scale", schema, { size: 1.5, unit: "kgs" })).toThrow(
    expect.objectContaining({
      failureClass: "bad-configuration",
      message: `Invalid options for scale:
- size: must be a whole number, but it is 1.5.
- unit: must be one of kg, lb, but it is "kgs". Did you mean "kg"?`,
    }),
  );
  expect(() => parseOptions("scale", schema, null)).toThrow("scale: It must be an object, but it is null.");
});

test.each([
  [{ env: "PIN=hunter2" }, "env: must be an object."],
  [{ env: { PIN: ["hunter2"] } }, "env.PIN: must be text."],
  [{ mcpServers: { a: { command: "a", env: { PIN: 1234 } } } }, "mcpServers.a.env.PIN: must be text."],
  [{ model: { key: "hunter2" } }, "model: must be text, but it is an object."],
  [{ args: "--key made-up-0123456789abcdefghijklmnop" }, "args: must be a list, but it is a long text."],
])("what may be a secret in %j is not shown", (options, problem) => {
  expect(() => codex(options)).toThrow(expect.objectContaining({ message: `Invalid options for codex(): ${problem}` }));
});

test("a program may be given the whole environment, and a harness may have members of its own", () => {
  expect(commandHarness({ command: ["agent"], env: process.env }).name).toBe("agent");
  const own = { ...harness, calls: 0 };
  expect(defineHarness(own)).toBe(own);
  expect(() => defineHarness({ name: "a" })).toThrow("defineHarness: run: is missing. It must be a function.");
});

test("a loop's fingerprint is the one that version 0.1.0 gave", () => {
  const loop = harnessOfHarness({ checks: { timeoutSec: 5, command: "a" }, patience: 2, harness, name: "team" });
  expect(loop.version()).toBe("a, options 3d54d4469823cd5d");
});

test("any value of any case option gives whole sentences, and never a crash", () => {
  const keys = fc.constantFrom(...Object.keys(caseOptionsSchema.shape));
  fc.assert(
    fc.property(keys, fc.anything({ withDate: true, withBigInt: true, withNullPrototype: true }), (key, value) => {
      for (const problem of problemsOf(caseOptionsSchema, { [key]: value })) {
        expect(problem).toMatch(new RegExp(`^${key}\\b[^]*[.?]$`));
        expect(problem).not.toMatch(/is not valid|none of its forms|\[object/);
      }
    }),
    { seed: 7, numRuns: 1000 },
  );
});
