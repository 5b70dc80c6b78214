import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { harnessOfHarness } from "../../src/loop/index.ts";
import { writeFiles } from "../verify/support.ts";
import { createBench, plan, report, seen } from "./support.ts";

const once = { iterations: 1 };
const hasOk = { name: "ok", command: ["grep", "-x", "ok", "app.txt"] };
const decisions = (result) => result.iterations.map(({ decision }) => decision);

test("each role has a commit, and the same work gives the same ids", async () => {
  const [first, second] = [createBench({ "a.txt": "a" }), createBench({ "a.txt": "a" })];
  const roles = { qa: () => report([seen("f1")], true) };
  const result = await first.run(roles);
  expect(result).toMatchObject({
    stop: "complete",
    gaps: [],
    iterations: [{ goal: "Build f1", decision: "accepted" }],
  });
  expect(first.git("log", "--reverse", "--format=%an: %s").split("\n")).toEqual([
    "user: Start from the files as they were",
    "planner: Iteration 1: plan",
    "developer: Iteration 1: develop",
    "qa: Iteration 1: 1 verified, 0 open",
  ]);
  expect(first.prompts("qa")[0]).toContain(`Commit ${result.iterations[0].candidate}`);
  expect(readdirSync(first.workspace)).toEqual(["a.txt", "f1.txt"]);
  expect(await second.run(roles)).toEqual(result);
  expect(second.calls).toEqual(first.calls);
});

describe("regressions", () => {
  test("a check that stops passing rolls back, and the evidence is kept", async () => {
    const bench = createBench({ "app.txt": "ok" });
    const developer = (n, { write }) => write({ [`f${n}.txt`]: "", ...(n === 2 && { "app.txt": "broken" }) });
    const result = await bench.run({ developer }, { checks: hasOk });
    expect(decisions(result)).toEqual(["accepted", "rolled-back", "accepted"]);
    expect(result.gaps).toEqual(["f2"]);
    expect(readdirSync(bench.workspace)).toEqual(["app.txt", "f1.txt", "f3.txt"]);
    expect(bench.git("show", `${result.iterations[1].candidate}:app.txt`)).toBe("broken");
    for (const role of ["planner", "developer"]) {
      expect(bench.prompts(role)[2]).toContain(`rolled back to commit ${result.iterations[0].candidate}`);
      expect(bench.prompts(role)[2]).toContain("check:ok [regression, blocker]");
    }
  });

  test("a minor regression stays as a gap, and a failure that recurs cites the first", async () => {
    const bench = createBench();
    const qa = (n) => report([seen("f1", n % 2 ? "failing" : "verified", { severity: "minor", evidence: `run ${n}` })]);
    const result = await bench.run({ qa }, { iterations: 4 });
    expect(decisions(result)).not.toContain("rolled-back");
    expect(bench.prompts("planner")[3]).toContain(
      `run 3 It failed before, in iteration 1 (commit ${result.iterations[0].candidate}): run 1`,
    );
  });

  test("a rollback goes past work that QA never verified", async () => {
    const bench = createBench();
    const qa = (n) => [report([seen("f1")]), "?", report([seen("f1", "failing")])][n - 1];
    const result = await bench.run({ qa }, { retries: 0 });
    expect(decisions(result)).toEqual(["accepted", "unverified", "rolled-back"]);
    expect(readdirSync(bench.workspace)).toEqual(["f1.txt"]);
  });
});

describe("stopping", () => {
  test("on no progress", async () => {
    const result = await createBench().run(
      { qa: (n) => report([seen(`f${n}`, "failing")]) },
      { iterations: 9, patience: 2 },
    );
    expect(result).toMatchObject({ stop: "no-progress", iterations: { length: 2 } });
  });

  test("on tokens, which count across a resume; an unjudged candidate is not published", async () => {
    const bench = createBench();
    expect(await bench.run({}, { maxTokens: 50 })).toMatchObject({ stop: "tokens", iterations: { length: 1 } });
    expect(readdirSync(bench.workspace)).toEqual(["f1.txt"]);
    expect(await bench.run({}, { maxTokens: 60 })).toMatchObject({ stop: "tokens", iterations: { length: 2 } });
    expect(bench.calls).toHaveLength(6);
  });

  test("on time, even when a role hangs", async () => {
    const planner = () => new Promise(() => {});
    expect(await createBench().run({ planner }, { maxSeconds: 1 })).toMatchObject({ stop: "time" });
  });

  test("a state that does not fit is refused", async () => {
    const bench = createBench();
    await bench.run({}, once);
    await expect(bench.run({}, {}, "Something else.")).rejects.toThrow("The specification is not the one");
    writeFiles(bench.stateDir, { "state.json": '{"version": 2}' });
    await expect(bench.run()).rejects.toThrow("has format version 2, and this Retread reads 1. Upgrade");
    writeFiles(bench.stateDir, { "state.json": '{"version": 1}' });
    await expect(bench.run()).rejects.toThrow("state.json is damaged");
  });
});

describe("controls", () => {
  const roleOrder = (bench) => bench.calls.map(({ role }) => role[0]).join("");

  test("no plan update", async () => {
    const bench = createBench();
    await bench.run({ qa: () => report([seen("f1")]) }, { planUpdate: false });
    expect(roleOrder(bench)).toBe("pdqdqdq");
  });

  test.each([true, false])("evidence feedback %s", async (evidenceFeedback) => {
    const bench = createBench();
    let notes;
    const planner = (n, { workspace }) => ((notes = readdirSync(join(workspace, ".loop"))), plan(`f${n}`));
    const qa = () => report([seen("f1", "failing", { severity: "blocker" })]);
    await bench.run({ planner, qa }, { iterations: 2, evidenceFeedback });
    const told = ["planner", "developer"].map((role) => bench.prompts(role)[1].includes("f1 was failing"));
    expect([...told, notes.includes("evidence.md"), notes.includes("iterations")]).toEqual(
      Array(4).fill(evidenceFeedback),
    );
  });

  test("no warm start", async () => {
    const bench = createBench({ "a.txt": "" });
    await bench.run({}, { iterations: 2, warmStart: false });
    expect(readdirSync(bench.workspace)).toEqual(["a.txt", "f2.txt"]);
  });

  test.each([
    ["once", "d", [0.1]],
    ["repeated", "dddddd", [0.3, 0.6]],
  ])("plain passes, %s", async (plain, order, scores) => {
    const bench = createBench();
    await bench.run({}, { plain, iterations: 2, score: ({ workspace }) => readdirSync(workspace).length / 10 });
    expect(roleOrder(bench)).toBe(order);
    expect(new Set(bench.prompts("developer"))).toEqual(new Set(["Build the features."]));
    expect(bench.facts.iterationScores).toEqual(scores);
  });
});

test("a role has its own harness, skills and prompt", async () => {
  const skills = {
    "style.md": "\uFEFF# House style\r\nTabs.",
    "deploy/SKILL.md": "---\r\ndescription: How to ship\r\n---\r\nSlowly.",
  };
  const bench = createBench({}, skills);
  const developer = (_, { read, write }) => write({ "f1.txt": read(".loop/skills/deploy/SKILL.md").slice(-7) });
  const roles = {
    planner: { prompt: "Plan tersely." },
    developer: { skills: ["style.md", "deploy"], prompt: (standard) => `${standard}\nUse tabs.` },
    qa: { harness: { name: "tester", run: () => report([seen("f1")], true) } },
  };
  expect(await bench.run({ developer }, { roles })).toMatchObject({ stop: "complete" });
  expect(bench.prompts("planner")[0]).toMatch(/^Plan tersely\.\n\n## Specification/);
  expect(bench.prompts("planner")[0]).not.toContain("Skill");
  expect(bench.prompts("developer")[0]).toMatch(/Use tabs.*Skill \(House style\).*Skill \(How to ship\)/s);
  expect(bench.read("f1.txt")).toBe("Slowly.");
});

test("the loop passes on what its inner harnesses declare, and refuses unknown options", () => {
  const inner = (name) => ({
    name,
    run() {},
    version: "1",
    ...Object.fromEntries(
      ["volatile", "dropFields", "optionalCalls", "watch", "ignoreHosts"].map((key) => [key, [name]]),
    ),
    isToolError: (result) => result === name,
    isUnknownTool: (result) => result === name,
  });
  const loop = harnessOfHarness({ harness: inner("a"), roles: { qa: { harness: inner("b") } } });
  const both = ["a", "b"];
  expect(loop).toMatchObject({
    name: "loop(a)",
    volatile: both,
    dropFields: both,
    optionalCalls: both,
    watch: both,
    ignoreHosts: both,
  });
  expect([loop.isToolError("b"), loop.isToolError("c"), loop.isUnknownTool("a"), loop.version()]).toEqual([
    true,
    false,
    true,
    expect.stringMatching(/^a 1, b 1, options /),
  ]);
  const versionWith = (options) => harnessOfHarness({ harness: inner("a"), ...options }).version();
  expect(versionWith({ warmStart: false })).not.toBe(versionWith({}));
  expect(() => harnessOfHarness({ harness: inner("a"), iteration: 2 })).toThrow(
    'Unknown option "iteration". Did you mean "iterations"?',
  );
});

test("over 100 iterations, prompts stay the same size and the whole history stays within reach", async () => {
  const bench = createBench();
  let archive;
  const planner = (n, { workspace, read }) => {
    if (n === 100)
      archive = readdirSync(join(workspace, ".loop/iterations")).map((name) => read(`.loop/iterations/${name}`));
    return plan(`f${n}`, `g${n}`);
  };
  const developer = (n, { write }) => write({ "app.txt": String(n) });
  const qa = (n) => report([seen(`f${n}`), seen(`g${n}`, "failing", { severity: n % 2 ? "blocker" : "minor" })]);
  const result = await bench.run({ planner, developer, qa }, { iterations: 100 });
  expect(result.gaps).toHaveLength(100);
  for (const role of ["planner", "developer", "qa"]) {
    const sizes = bench.prompts(role).map((prompt) => prompt.length);
    expect(sizes[99] / sizes[19]).toBeLessThan(1.02);
  }
  expect(archive.join("").match(/^# Iteration \d+/gm)).toHaveLength(99);
}, 300_000);
