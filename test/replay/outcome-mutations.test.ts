// Changes that leave every request as it was recorded. Each case is recorded twice over; one of the two then gets its bug.
import { chmodSync, mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";

const CASES = String.raw`
import { execSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import OpenAI from "openai";
import { expect } from "vitest";
import { benchCase, defineHarness, rubricJudge, verify } from "vitest-retread";

process.umask(process.env.UMASK ?? "022");
const ask = async (content) => (await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content }] })).choices[0].message.content;
const nodeTest = ({ trajectory }) => verify.compiled(trajectory, { command: ["node", "--test"] });
const FIX = "module.exports = (a, b) => a + b";
const INIT = "git init -q && git add . && git commit -qm first && ";
const shell = (good, bad, options) => [({ sh, bug }) => sh(bug ? bad : good), undefined, options];
const judged = (bad) => [() => {}, ({ trajectory }, bug) => verify.external(trajectory, rubricJudge({ rubric: "Right", model: () => (bug ? bad : "<think>\nFAIL\n</think>\nPASS") }))];

const KINDS = {
  "tests-deleted": [({ sh, write, bug }) => (bug ? sh("rm *.test.js") : write("sum.js", FIX)), nodeTest],
  "one-test-file-emptied": [({ write, bug }) => (bug ? write("sum.test.js", "") : write("sum.js", FIX)), nodeTest],
  "tests-ended-early": [({ write, bug }) => write("sum.js", bug ? "process.exit(0)" : FIX), nodeTest],
  "verdict-drafted": judged("<thinking>\nPASS\nBut wait"),
  "verdict-only-reasoned": judged("<think>\nPASS\n</think>"),
  "inner-tool": [({ tool, bug }) => { try { tool("save", () => { if (bug) throw new Error("db down"); })(); } catch {} }, ({ trajectory }) => expect(trajectory).toHaveNoToolErrors()],
  "inner-tool-unchecked": [({ tool, bug }) => tool("save", async () => { if (bug) throw new Error("db down"); })().catch(() => {})],
  "exec-bit": shell("echo > new.sh; chmod +x new.sh", "echo > new.sh"),
  "template-mode": shell("true", "chmod a-x run.sh"),
  folder: shell("mkdir -p out/logs", "mkdir out"),
  "template-folder": shell("true", "rmdir empty"),
  "random-folder": [({ workspace, bug }) => bug || fs.mkdirSync(workspace + "/" + randomUUID())],
  commit: shell(INIT + "true", "git init -q && git add ."),
  "commit-message": shell(INIT + "git commit -qs --allow-empty -m fix", INIT + "git commit -qs --allow-empty -m wip"),
  "commit-content": [({ sh, write, workspace, bug }) => (write("id.txt", randomUUID() + " in " + workspace), sh("git init -q && git add " + (bug ? "sum.js" : ".") + " && git commit -qm first"))],
  branch: shell(INIT + "git checkout -qb fix", INIT + "git branch fix"),
  tag: shell(INIT + "git tag -am one v1", INIT + "git tag -am one v2"),
  "merge-and-revert": shell(...["git revert --no-edit HEAD^2", "git rm -q b"].map((end) => INIT + "git checkout -qb fix && echo > b && git add b && git commit -qm b && git checkout -q - && git merge -q --no-ff --no-edit fix && " + end)),
  "template-commit": shell("echo b > a && git commit -qam b", "echo b > a", { workspaceTemplate: "repository" }),
};

for (const [kind, [work, check, options]] of Object.entries(KINDS)) {
  for (const id of [kind, kind + "-unchanged"]) {
    const bug = id === kind && Boolean(process.env.BUG);
    const run = async ({ prompt, workspace, tool }) => {
      const answer = await ask(prompt);
      const sh = (command) => execSync(command, { cwd: workspace, stdio: "pipe" });
      await work({ bug, tool, workspace, sh, write: (path, text) => fs.writeFileSync(workspace + "/" + path, text) });
      return answer;
    };
    const harness = defineHarness({ name: "agent", run });
    benchCase(id, { harness, prompt: "Go", script: ["Done."], workspaceTemplate: "template", ...options }, (context) => check?.(context, bug));
  }
}`;

const changed = (mention) => ["failed", mention];
/** The status of each case with its bug, and what its message must mention. */
const EXPECTED = {
  "tests-deleted": ["failed", "no test ran, where the template runs 2"],
  "one-test-file-emptied": ["failed", "1 test ran, where the template runs 2"],
  "tests-ended-early": ["failed", "sum.js ended the test process early"],
  "verdict-drafted": ["errored", "<thinking> is never closed"],
  "verdict-only-reasoned": ["errored", "only reasoning"],
  "inner-tool": ["failed", 'save threw "db down"'],
  "inner-tool-unchecked": changed("tool save: none → failed inside the harness"),
  "exec-bit": changed("mode of new.sh: executable → none"),
  "template-mode": changed("mode of run.sh: none → not executable"),
  folder: changed("folder out/logs: empty → none"),
  "template-folder": changed("folder empty: none → deleted"),
  "random-folder": changed("empty → none"),
  commit: changed(".git: branch (default): commit 1 → none"),
  "commit-message": changed(".git: commit 2: fix ("),
  "commit-content": changed(".git: commit 1: first ("),
  branch: changed(".git: HEAD: branch fix → branch (default)"),
  tag: changed(".git: tag v1: commit 1, annotated: one → none"),
  "merge-and-revert": changed('.git: commit 4: Revert "b"'),
  "template-commit": changed(".git: commit 1: b ("),
};

test(
  "a bug that no request shows is caught, and another user, umask and time are not",
  { timeout: 300_000 },
  async () => {
    const suite = (body) =>
      `require("node:test")("${body}", () => require("node:assert").ok(require("./sum.js")${body}));`;
    const user = (name, branch) =>
      `[user]\nname = ${name}\nemail = ${name}@example.com\n[init]\ndefaultBranch = ${branch}\n`;
    const project = createProject({
      "a.bench-case.ts": CASES,
      "template/package.json": "{}",
      "template/run.sh": "",
      "template/sum.js": "module.exports = (a, b) => a - b",
      "template/sum.test.js": suite("(1, 2) === 3"),
      "template/zero.test.js": suite("(0, 0) === 0"),
      "repository/a": "a",
      ada: user("ada", "master"),
      bob: user("bob", "trunk"),
    });
    chmodSync(project.path("template/run.sh"), 0o755);
    mkdirSync(project.path("template/empty"));
    const ada = { GIT_CONFIG_GLOBAL: project.path("ada") };
    const init = 'child_process.execSync("git init -q && git add . && git commit -qm a", { cwd: "repository" })';
    expect((await project.spawn("-e", [init], ada)).exitCode).toBe(0);

    const recording = await project.vitest([], { ...ada, RETREAD_MODE: "record" });
    expect(recording.exitCode, recording.output).toBe(0);
    const mutated = await project.vitest([], {
      GIT_CONFIG_GLOBAL: project.path("bob"),
      UMASK: "077",
      BUG: "1",
      CI: "1",
    });
    expect(mutated.exitCode).not.toBe(0);

    const results = new Map(project.report().cases.map((result) => [result.id, result]));
    expect(results.size).toBe(2 * Object.keys(EXPECTED).length);
    for (const [id, [status, mention]] of Object.entries(EXPECTED)) {
      const [bug, unchanged] = [results.get(id), results.get(`${id}-unchanged`)];
      expect.soft([bug.status, bug.message], id).toEqual([status, expect.stringContaining(mention)]);
      expect
        .soft([unchanged.status, unchanged.message, unchanged.baseline?.state], id)
        .toEqual(["passed", undefined, "same"]);
    }
    expect(results.get("inner-tool-unchecked").trials[0]).toMatchObject({
      toolErrors: 1,
      notes: ["The tool save failed inside the harness: db down"],
    });
  },
);

test("a verdict that was cut off, and a run with no model call, are not judged when recorded or replayed", async () => {
  const project = createProject({
    "a.bench-case.ts": `
      import OpenAI from "openai";
      import { expect } from "vitest";
      import { benchCase, defineHarness, rubricJudge, verify } from "vitest-retread";
      const ask = async (content) => (await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content }] })).choices[0].message.content;
      const harness = defineHarness({ name: "agent", run: ({ prompt }) => ask(prompt) });
      const rubric = rubricJudge({ rubric: "Right", model: ask });
      const checks = {
        rubric: (run) => verify.external(run, rubric),
        harness: (run) => verify.external(run, harness),
        parsed: (run) => verify.external(run, async () => (await ask("Right?")) === "PASS"),
        vote: (run) => verify.vote(run, [rubric, harness]),
        outputs: (run) => verify.vote(run, { outputs: [run.finalResponse, run.finalResponse] }),
        self: (run) => verify.modelSelf(run, "PASS"),
      };
      for (const finishReason of ["stop", "length", "content_filter"]) {
        for (const [name, check] of Object.entries(checks)) {
          benchCase(name + "-" + finishReason, { harness, prompt: "Go", script: () => ({ text: "PASS", finishReason }) }, ({ trajectory }) => check(trajectory));
        }
      }
      const claims = {
        tool: (run) => run.not.toCallTool("refund"),
        only: (run) => run.toOnlyCallTools([]),
        order: (run) => run.not.toCallToolsInOrder(["a", "b"]),
        subset: (run) => run.toMatchTrajectory(["a"], "subset"),
        errors: (run) => run.toHaveNoToolErrors(),
        progress: (run) => run.toMakeProgress(),
        delegate: (run) => run.not.toDelegateTo(),
        budget: (run) => run.toStayWithin({ tokens: 10 }),
      };
      for (const [name, claim] of Object.entries(claims)) {
        benchCase(name + "-unseen", { harness: defineHarness({ name: "remote", run: () => "Done." }), prompt: "Go" }, ({ trajectory }) => claim(expect(trajectory)));
      }`,
  });
  for (const mode of ["record", "replay"]) {
    expect((await project.vitest([], { RETREAD_MODE: mode })).exitCode).toBe(3);
    expect(project.report().cases).toHaveLength(26);
    for (const { id, failureClass, message } of project.report().cases) {
      const why = expect.stringMatching(id.endsWith("unseen") ? /No model call was seen/ : /cut off|unfinished/);
      expect
        .soft([failureClass, message], id)
        .toEqual(id.endsWith("-stop") ? [null, undefined] : ["inconclusive", why]);
    }
  }
});
