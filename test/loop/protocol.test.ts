import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { harnessOfHarness } from "../../src/loop/index.ts";
import { folderWith, writeFiles } from "../verify/support.ts";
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

describe("containment", () => {
  test("a planner's edit reaches nobody", async () => {
    const bench = createBench({ "app.txt": "original" });
    const planner = (_, { write }) => (write({ "app.txt": "edited", "new.txt": "" }), plan("f1"));
    const developer = (_, { read, write }) => write({ "saw.txt": read("app.txt") });
    const result = await bench.run({ planner, developer }, once);
    expect(result.iterations[0].incidents).toEqual(["The planner wrote to app.txt, new.txt, which was discarded."]);
    expect(readdirSync(bench.workspace).map(bench.read)).toEqual(["original", "original"]);
  });

  test.each([
    ["fixes the code", ({ write }) => write({ "app.txt": "ok" })],
    ["adds a source", ({ write }) => write({ "patch.txt": "ok" })],
    ["deletes a source", ({ workspace }) => rmSync(join(workspace, "app.txt"))],
    ["fixes the code and puts it back", ({ write }) => (write({ "app.txt": "ok" }), write({ "app.txt": "broken" }))],
  ])("a QA that %s has verified nothing", async (_, meddle) => {
    const bench = createBench({ "app.txt": "broken" });
    const qa = (_, context) => (meddle(context), report([seen("f1")], true));
    const result = await bench.run({ qa }, { ...once, retries: 1 });
    expect(result).toMatchObject({ stop: "iterations", gaps: ["f1"], iterations: [{ decision: "unverified" }] });
    expect(bench.prompts("qa")[1]).toMatch(/You wrote to (app|patch)\.txt/);
    expect(readdirSync(bench.workspace).map(bench.read)).toEqual(["broken", "done"]);
  });

  test("QA may build and experiment, and deliver a file", async () => {
    const delivered = `\uFEFF${JSON.stringify(report([seen("f1", "Verified")], true))}`;
    const files = { "dist/a.js": "", "out/b.js": "", ".loop/scratch/t.js": "", ".loop/deliverable.json": delivered };
    const result = await createBench({ ".gitignore": "dist" }).run(
      { qa: (_, { write }) => write(files) },
      { ignore: ["out"] },
    );
    expect(result).toMatchObject({ stop: "complete", iterations: [{ incidents: [] }] });
  });

  test.each([
    ["over a failed check", [seen("f1"), seen("check:ok")], { checks: hasOk }, "check:ok"],
    ["without an observation", [], {}, "f1"],
    ["without evidence", [seen("f1", "verified", { evidence: " " })], {}, "f1"],
    ["by withdrawing the plan's criterion", [seen("f1", "withdrawn")], {}, "f1"],
    ["beside a failure of its own finding", [seen("f1"), seen("x", "failing", { text: "x works" })], {}, "x"],
  ])("a claim of completion %s is refused", async (_, observations, options, gap) => {
    const result = await createBench({ "app.txt": "" }).run(
      { qa: () => report(observations, true) },
      { ...once, ...options },
    );
    expect(result).toMatchObject({ stop: "iterations", gaps: [gap] });
    expect(result.iterations[0].incidents).toEqual(["QA called the work complete, but the evidence has gaps."]);
  });

  test("completion cannot rest on an earlier commit's evidence", async () => {
    const result = await createBench().run({ qa: (n) => report([seen(`f${n}`)], n === 2) }, { iterations: 2 });
    expect(result).toMatchObject({ stop: "iterations", gaps: ["f1"] });
  });

  test("a check cannot pass on a file that the commit lacks", async () => {
    const developer = (_, { write }) => write({ ".gitignore": "app.txt", "app.txt": "ok" });
    expect((await createBench().run({ developer }, { ...once, checks: hasOk })).gaps).toEqual(["check:ok"]);
  });

  test("an invalid deliverable is asked for again, with the violation quoted", async () => {
    const bench = createBench();
    const answers = ["I would build f1.", { goal: "Build", criteria: [] }, `Here:\n${JSON.stringify(plan("f1"))}`];
    const result = await bench.run({ planner: (n) => answers[n - 1] }, once);
    expect(bench.prompts("planner")[1]).toContain("The answer holds no valid JSON object.");
    expect(bench.prompts("planner")[2]).toMatch(/1 attempt left.*at criteria/s);
    expect(decisions(result)).toEqual(["accepted"]);
  });

  test("retries are bounded", async () => {
    const bench = createBench();
    expect(await bench.run({ planner: () => "No." })).toMatchObject({ stop: "invalid-plan", iterations: [] });
    expect(bench.calls).toHaveLength(3);
    expect(await createBench().run({ qa: () => "All good!" }, once)).toMatchObject({ gaps: ["f1"] });
  });

  test("an id cannot change its meaning", async () => {
    const bench = createBench();
    const planner = (n) =>
      n === 2 ? { goal: "Other", criteria: [{ id: "f1", text: "other" }] } : plan(`f${Math.min(n, 2)}`);
    await bench.run({ planner }, { iterations: 2 });
    expect(bench.prompts("planner")[2]).toContain('The id "f1" already stands for "f1 works"');
  });

  test("the score and its hidden tests reach no role, and no stored file", async () => {
    const bench = createBench({}, { "hidden/grade.sh": "echo CANARY; test -f f2.txt" });
    const grep = (folder) =>
      execFileSync("sh", ["-c", "grep -rl 'CANARY\\|grade.sh' . || true"], { cwd: folder }).toString();
    const found = [];
    const planner = (n, { workspace }) => (found.push(grep(join(workspace, ".."))), plan(`f${n}`));
    await bench.run({ planner }, { score: { command: ["sh", "grade.sh"], files: "hidden" } });
    expect(bench.facts.iterationScores).toEqual([0, 1, 1]);
    expect([...found, grep(bench.stateDir), grep(bench.workspace)]).toEqual(["", "", "", "", ""]);
    expect(JSON.stringify(bench.calls)).not.toMatch(/CANARY|grade\.sh/);
  });

  test("a score that cannot be judged is not a number", async () => {
    const bench = createBench();
    await bench.run({}, { score: ({ iteration }) => [0.5, 9][iteration - 1] ?? Promise.reject(new Error("outage")) });
    expect(bench.facts.iterationScores).toEqual([0.5, null, null]);
  });

  test("hidden tests inside the folder, and a check that cannot run, are found before any call", async () => {
    const bench = createBench({ "hidden/a": "" });
    const score = { command: ["true"], files: join(bench.workspace, "hidden") };
    await expect(bench.run({}, { score })).rejects.toThrow("in the folder that the roles see");
    await expect(bench.run({}, { checks: { command: ["no-such-program"] } })).rejects.toThrow("cannot run");
    expect(bench.calls).toEqual([]);
  });

  test("a key in a role's answer reaches no stored file", async () => {
    const bench = createBench();
    const key = `sk-${"A1".repeat(15)}`;
    await bench.run({ developer: () => key, qa: () => report([seen("f1", "failing", { evidence: key })]) }, once);
    const stored = ["state.json", "iterations/1.md"].map((file) => readFileSync(join(bench.stateDir, file), "utf8"));
    for (const text of stored) expect([text.includes(key), text.includes("[retread:redacted]")]).toEqual([false, true]);
  });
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

describe("the user's folder", () => {
  test("keeps its history, index, uncommitted work and ignored files, whatever the developer does with git", async () => {
    const bench = createBench({ "app.txt": "committed", ".env": "SECRET=1" });
    const git = (cwd, ...args) =>
      execFileSync("git", ["-c", "user.name=u", "-c", "user.email=u@example.com", ...args], {
        cwd,
        stdio: "pipe",
      }).toString();
    for (const args of [["init"], ["add", "app.txt"], ["commit", "-m", "Mine"]]) git(bench.workspace, ...args);
    writeFiles(bench.workspace, { "app.txt": "uncommitted", "draft.txt": "untracked" });
    const gitFiles = () =>
      execFileSync("sh", ["-c", "find .git -type f | sort | xargs cksum"], { cwd: bench.workspace }).toString();
    const before = gitFiles();
    const developer = (_, { workspace, write }) => {
      for (const args of [
        ["reset", "--hard"],
        ["clean", "-fdx"],
        ["commit", "--amend", "-m", "x"],
      ])
        git(workspace, ...args);
      write({ "f1.txt": String(existsSync(join(workspace, ".env"))), ".env": "SECRET=2", ".gitignore": "!.env" });
    };
    await bench.run({ developer }, once);
    expect(gitFiles()).toBe(before);
    expect(["app.txt", "draft.txt", ".env", "f1.txt"].map(bench.read)).toEqual([
      "uncommitted",
      "untracked",
      "SECRET=1",
      "false",
    ]);
  });

  test("an edit made while the loop runs wins, survives a rollback, and undoes completion", async () => {
    const bench = createBench({ "app.txt": "start" });
    const developer = (n, { write }) => {
      write({ "app.txt": `loop ${n}`, [`f${n}.txt`]: "" });
      if (n === 1) writeFiles(bench.workspace, { "app.txt": "mine" });
    };
    const qa = (n) => report([seen("f1", n === 1 ? "verified" : "failing")], true);
    const result = await bench.run({ developer, qa }, { iterations: 2 });
    expect(decisions(result)).toEqual(["accepted", "rolled-back"]);
    expect(readdirSync(bench.workspace).map(bench.read)).toEqual(["mine", ""]);
  });

  test("files arrive byte for byte, with modes, links, odd names and nested repositories", async () => {
    const outside = folderWith();
    const bench = createBench({ ".gitattributes": "* text=auto eol=lf", "was-file": "", "was-folder/a": "" });
    symlinkSync(outside, join(bench.workspace, "was-link"));
    const files = {
      "crlf.txt": "a\r\nb",
      'é "*\n.txt': "odd",
      "was-file/a": "1",
      "was-folder": "2",
      "was-link/a": "3",
      "sub/in/a": "4",
    };
    const developer = (_, { workspace, write }) => {
      for (const name of ["was-file", "was-folder", "was-link"]) rmSync(join(workspace, name), { recursive: true });
      write(files);
      for (const folder of ["sub", "sub/in"]) execFileSync("git", ["init", "--quiet", join(workspace, folder)]);
      writeFileSync(join(workspace, "run.sh"), "", { mode: 0o755 });
    };
    await bench.run({ developer }, once);
    expect(Object.keys(files).map(bench.read)).toEqual(Object.values(files));
    expect(statSync(join(bench.workspace, "run.sh")).mode & 0o100).toBe(0o100);
    expect(readdirSync(outside)).toEqual([]);
    expect(bench.git("log", "-1", "--format=%an")).toBe("qa");
  });

  test("installed packages reach the checks and the folder, but not the history", async () => {
    const bench = createBench();
    const developer = (_, { write }) => write({ "node_modules/a/index.js": "a" });
    const result = await bench.run({ developer }, { ...once, checks: { command: ["cat", "node_modules/a/index.js"] } });
    expect(result.gaps).toEqual([]);
    expect(bench.read("node_modules/a/index.js")).toBe("a");
    expect(bench.git("ls-tree", "main")).toBe("");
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
    "a 1, b 1",
  ]);
  expect(() => harnessOfHarness({ harness: inner("a"), iteration: 2 })).toThrow('Unrecognized key: "iteration"');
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
