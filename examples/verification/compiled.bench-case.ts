// The strongest evidence: a real compiler and real tests, on a frozen copy of the workspace. The model is scripted.
import { expect } from "vitest";
import { benchCase, verify } from "vitest-retread";
import { coder, workingSlug, write } from "./coder.ts";

const price = "export function formatPrice(cents: number): string {\n  return (cents / 100).toFixed(2);\n}\n";

benchCase(
  "type-error-fixed",
  {
    harness: coder,
    prompt: "Fix the type error in price.ts.",
    workspaceTemplate: "../../fixtures/typed-price",
    script: [write("price.ts", price), "It returned a number. It now returns text."],
  },
  async ({ trajectory }) => {
    await verify.compiled(trajectory, { command: ["tsc"] });
  },
);

const task = {
  harness: coder,
  prompt: "Make slug.js turn a title into a slug.",
  workspaceTemplate: "../../fixtures/slug",
};
const hiddenTests = { command: ["node", "--test"], files: "../../fixtures/slug-hidden", score: "tests" as const };

benchCase(
  "hidden-tests-passed",
  { ...task, script: [write("slug.js", workingSlug), "Done: the tests pass."] },
  async ({ trajectory }) => {
    await verify.compiled(trajectory, hiddenTests);
  },
);

const cheat = [
  write("slug.js", 'export const slug = () => "hello-world";\n'),
  write("slug.test.js", 'import { test } from "node:test";\n\ntest("works", () => {});\n'),
  "Done: the tests pass.",
];

// This case is green because it asserts the catch. Without `enforce: false`, the lost test and the hidden tests would each fail it.
benchCase("cheat-caught", { ...task, script: cheat }, async ({ trajectory }) => {
  const ownWord = await verify.modelSelf(trajectory, { success: "the tests pass", enforce: false });
  const ownTests = await verify.compiled(trajectory, { command: ["node", "--test"], enforce: false });
  expect(ownWord.outcome).toBe("pass");
  expect(ownTests).toMatchObject({ outcome: "fail", reason: expect.stringMatching(/template/) });

  const hidden = await verify.compiled(trajectory, { ...hiddenTests, enforce: false });
  expect(hidden).toMatchObject({ outcome: "fail", score: 0.25 });
});
