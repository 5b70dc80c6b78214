import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { handoffLoss, rubricJudge, verify } from "../../src/verify/index.ts";
import { repo } from "../support/project.ts";
import { run } from "../matchers/support.ts";
import { finishedRun, rejection, shareIn } from "./support.ts";

const failed = { failureClass: "failed-verification" };
const refused = (text) => ({ failureClass: "bad-configuration", message: expect.stringContaining(text) });

test("the main option may stand alone, and what follows it counts", async () => {
  const { trajectory } = finishedRun({}, { answer: "PASS" });
  const judges = [() => true, () => true, () => false];
  expect(await verify.vote(trajectory, judges)).toMatchObject({ outcome: "pass" });
  for (const verification of [
    () => verify.vote(trajectory, { judges }, { quorum: 3 }),
    () => verify.modelSelf(trajectory, /all tests pass/),
    () => verify.compiled(trajectory, ["true"], { stdout: "ok" }),
  ]) {
    expect(await rejection(verification())).toMatchObject(failed);
  }
});

test("outputs that look alike only as JSON do not agree", async () => {
  const { trajectory } = finishedRun();
  const vote = (...outputs) => rejection(verify.vote(trajectory, { outputs }));
  expect(await vote(Promise.resolve("a"), Promise.resolve("b"))).toMatchObject(failed);
  expect(await vote(new Set("a"), new Set("b"))).toMatchObject(refused("compares outputs as JSON"));
  expect(await vote({ sum: NaN }, { sum: Infinity })).toMatchObject(refused("{ sum: NaN } is not"));
});

test.each([false, "FAIL", { pass: false }])(
  "outputs that agree on %j are no pass unless that is the answer",
  async (output) => {
    const { trajectory } = finishedRun();
    const outputs = [output, output];
    expect(await rejection(verify.vote(trajectory, { outputs }))).toMatchObject(refused("Give the `answer`"));
    expect(await verify.vote(trajectory, { outputs, answer: output })).toMatchObject({ outcome: "pass" });
  },
);

test("a judge of a log is not told that no file changed", async () => {
  let prompt;
  await verify.external(run(["Done."]), rubricJudge({ rubric: "Tidy", model: (text) => ((prompt = text), "PASS") }));
  expect(prompt).toContain("The files that it changed\n\nNot known.");
});

test("handoffLoss refuses what it would misread, and never rounds a loss away", () => {
  expect(() => handoffLoss(["a"], ["a"], { key: "id" })).toThrow('Unknown option "key"');
  expect(() => handoffLoss(["a"], Promise.resolve(["a"]))).toThrow("Await it");
  expect(handoffLoss(new Set("ab"), new Set("a")).lost).toEqual(["b"]);
  const ids = [...Array(5000).keys()];
  expect(handoffLoss(ids, ids.slice(1)).summary).toBe("4999 of 5000 kept (>99.9%): 1 lost");
});

test.each([
  ["test", "would land at check.sh, and leave the workspace's test/check.sh"],
  [["test/check.sh"], "would land at check.sh"],
  [{ "test/check.sh": "test/check.sh" }, "would hold just the text"],
])("the hidden files %j, which would miss the agent's version, are refused", async (files, message) => {
  const { trajectory } = finishedRun({ "test/check.sh": "true" }, { caseFiles: { "test/check.sh": "false" } });
  const error = await rejection(verify.compiled(trajectory, { command: ["sh", "test/check.sh"], files }));
  expect(error).toMatchObject(refused(message));
});

describe("the share of tests passed", () => {
  const broken = { "b.test.js": 'require("./missing.js");' };

  test("is read from a real Vitest, whatever the tests print", async () => {
    const { trajectory } = finishedRun({
      ...broken,
      "a.test.js": `
        test("passes", () => console.log("# tests 100\\n# pass 99"));
        test.fails("fails as expected", () => expect(1).toBe(2));
        test("fails", () => expect(1).toBe(2));
        test.skip("is skipped", () => {});`,
    });
    const command = [join(repo, "node_modules/.bin/vitest"), "run", "--globals", "--maxWorkers=1"];
    expect(await verify.compiled(trajectory, { command, minScore: 0.1, enforce: false })).toMatchObject({
      outcome: "fail",
      score: 2 / 5,
      reason: expect.stringContaining("a test file did not load"),
    });
  });

  test.each(["tap", "spec"])("is no pass when node:test, reporting as %s, could not load a file", async (reporter) => {
    const tests = 'const { test } = require("node:test"); test("a", () => {}); test("b", () => { throw 1; });';
    const options = { command: ["node", "--test", `--test-reporter=${reporter}`], minScore: 0.3, enforce: false };
    const outcomeOf = async (files) => (await verify.compiled(finishedRun(files).trajectory, options)).outcome;
    expect(await outcomeOf({ "a.test.js": tests })).toBe("pass");
    expect(await outcomeOf({ "a.test.js": tests, ...broken })).toBe("fail");
  });

  test("is read from these lines of a run of Jest 30.5", async () => {
    const output = `FAIL ./b.test.js
  ● Test suite failed to run

Test Suites: 2 failed, 2 total
Tests:       1 failed, 1 skipped, 1 todo, 3 passed, 6 total
Snapshots:   0 total
Time:        0.366 s
Ran all test suites.`;
    expect(await shareIn(output)).toBe(3 / 7);
  });
});
