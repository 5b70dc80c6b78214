import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { RetreadError } from "../../src/shared/errors.ts";
import { verify } from "../../src/verify/index.ts";
import { finishedRun, folderWith, rejection, shareIn } from "./support.ts";

const sh = (script) => ["sh", "-c", script];
const suite = (...sums) => `
  const { test } = require("node:test");
  const assert = require("node:assert");
  const sum = require("./sum.js");
  ${sums.map(([a, b]) => `test("${a} + ${b}", () => assert.equal(sum(${a}, ${b}), ${a + b}));`).join("\n")}`;

test("a pass is added to the case, and the workspace stays as it was", async () => {
  const { trajectory, verdicts } = finishedRun({ "a.txt": "hello" });
  const verdict = await verify.compiled(trajectory, {
    command: sh("cat a.txt; rm a.txt"),
    stdout: "hello",
    name: "cat",
  });
  expect(verdict).toEqual({
    level: "compiled",
    name: "cat",
    outcome: "pass",
    score: 1,
    reason: "exited with 0.",
    output: "hello",
  });
  expect(verdicts).toEqual([verdict]);
  expect(readdirSync(trajectory.workspace)).toEqual(["a.txt"]);
});

test.each([
  [{ command: "echo $PWD >&2; exit 3" }, "exited with 3, not 0.\n\n<workspace>"],
  [{ command: ["true"], exitCode: 1 }, "exited with 0, not 1."],
  [{ command: "echo no; echo yes >&2", stdout: "yes" }, expect.stringContaining('did not print "yes".')],
  [{ command: ["true"], stdout: /yes/g }, "printed nothing that matches /yes/g."],
  [{ command: "kill -SEGV $$" }, "was ended by SIGSEGV."],
])("%j fails", async (options, reason) => {
  const { trajectory, verdicts } = finishedRun();
  const error = await rejection(verify.compiled(trajectory, { ...options, name: "it" }));
  expect(error.failureClass).toBe("failed-verification");
  expect(error.message.replace("Verification failed (compiled, it): ", "")).toEqual(reason);
  expect(verdicts).toMatchObject([{ outcome: "fail", score: 0 }]);
});

test.each([[["no-such-program"]], ["no-such-program --help"]])(
  "the missing program %j is inconclusive",
  async (command) => {
    const { trajectory, verdicts } = finishedRun();
    const error = await rejection(verify.compiled(trajectory, { command }));
    expect(error.failureClass).toBe("inconclusive");
    expect(error.message).toContain("Install it, or correct `command`.");
    expect(verdicts[0]).not.toHaveProperty("score");
  },
);

test("hidden tests replace the ones that the agent rewrote, and grade the result", async () => {
  const { trajectory, dependencies } = finishedRun(
    { "sum.js": "module.exports = () => 3;", "sum.test.js": suite([1, 2]) },
    { caseFiles: { "hidden/sum.test.js": suite([1, 2], [2, 2], [3, 3], [4, 4]) } },
  );
  const command = [process.execPath, "--test"];
  await verify.compiled(trajectory, { command });
  const verdict = await verify.compiled(trajectory, { command, files: "hidden", score: "tests", enforce: false });
  expect(verdict).toMatchObject({ outcome: "fail", score: 0.25 });
  expect(dependencies).toEqual([expect.stringMatching(/hidden$/)]);
});

test("a verdict that is not enforced is not the case's evidence", async () => {
  const { trajectory, verdicts } = finishedRun();
  await verify.compiled(trajectory, { command: ["true"], enforce: false });
  expect(verdicts).toEqual([]);
});

test("hidden files are never written through a link, and replace whatever is in their way", async () => {
  const outside = folderWith({ "kept.txt": "mine" });
  const { trajectory } = finishedRun({ file: "a file where a folder belongs", "folder/x": "" });
  symlinkSync(outside, join(trajectory.workspace, "tests"));
  symlinkSync(join(outside, "kept.txt"), join(trajectory.workspace, "link"));
  symlinkSync(join(outside, "new.txt"), join(trajectory.workspace, "dangling"));
  const files = { "tests/kept.txt": "1", link: "2", dangling: "3", "file/a": "4", folder: "5" };
  await verify.compiled(trajectory, { command: ["cat", ...Object.keys(files)], files, stdout: "12345" });
  expect(readdirSync(outside)).toEqual(["kept.txt"]);
  expect(readFileSync(join(outside, "kept.txt"), "utf8")).toBe("mine");
});

test("a program that the agent planted in its own node_modules is not the verifier", async () => {
  const { trajectory } = finishedRun({ "node_modules/.bin/x": "" });
  symlinkSync("/bin/true", join(trajectory.workspace, "node_modules/.bin/false"));
  expect(await verify.compiled(trajectory, { command: ["false"], enforce: false })).toMatchObject({ outcome: "fail" });
});

test("the program sees neither the test runner's variables nor keys", async () => {
  vi.stubEnv("NODE_TEST_CONTEXT", "child-v8").stubEnv("OPENAI_API_KEY", "dummy").stubEnv("PLAIN", "yes");
  onTestFinished(() => vi.unstubAllEnvs());
  const env = { GIVEN_TOKEN: "given" };
  const command = "env | cut -d= -f1 | tr '\\n' ' '";
  const names = (await verify.compiled(finishedRun().trajectory, { command, env })).output.split(" ");
  expect(names).toEqual(expect.arrayContaining(["PLAIN", "GIVEN_TOKEN"]));
  expect(names.filter((name) => /^(VITEST|NODE_TEST|OPENAI_API_KEY|NODE_ENV$)/.test(name))).toEqual([]);
});

const isRunning = (pid) => {
  try {
    return process.kill(pid, 0) && !(existsSync("/proc/self") && / Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8")));
  } catch {
    return false;
  }
};

test.each([
  [
    "a timeout",
    "sleep 600 & echo $!; wait",
    { outcome: "fail", reason: expect.stringContaining("did not finish in 2 s") },
  ],
  [
    "a timeout, for a process in a group of its own,",
    `node -e 'console.log(child_process.spawn("sleep", ["600"], { detached: true }).pid)'`,
    { outcome: "fail" },
  ],
  ["a normal exit", "sleep 600 & echo $!", { outcome: "pass" }],
])("%s ends the processes that the program started", async (_, command, expected) => {
  const verdict = await verify.compiled(finishedRun().trajectory, { command, timeoutSec: 2, enforce: false });
  expect(verdict).toMatchObject({ ...expected, output: expect.stringMatching(/^\d+$/) });
  await expect.poll(() => isRunning(Number(verdict.output))).toBe(false);
});

test("a cancelled case stops the program, and gets no verdict", async () => {
  const controller = new AbortController();
  const { trajectory, verdicts } = finishedRun({}, { signal: controller.signal });
  setTimeout(() => controller.abort(new RetreadError("timeout", "Too slow.")), 500);
  await expect(verify.compiled(trajectory, { command: ["sleep", "600"] })).rejects.toThrow("Too slow.");
  expect(verdicts).toEqual([]);
});

test.each([
  [{ score: "tests" }, "its output counts no tests"],
  [{ score: () => 7 }, "`score` gave 7, not 0 to 1"],
])("a pass that cannot be graded is inconclusive: %j", async (options, why) => {
  const verdict = await verify.compiled(finishedRun().trajectory, { command: ["true"], enforce: false, ...options });
  expect(verdict).toMatchObject({ outcome: "inconclusive", reason: `exited with 0, but ${why}.` });
});

test.each([
  ["echo 'Tests: 1 failed, 1 passed'; exit 1", "pass", 0.5],
  ["echo 'Tests: 3 failed, 1 passed'", "fail", 0.25],
  ["echo 'Tests: 1 failed, 1 passed'; kill $$", "fail", 0.5],
  ["echo 'Tests: 1 passed'; exit 1", "fail", 0],
])("with minScore 0.5, %j is a %s", async (command, outcome, score) => {
  const verdict = await verify.compiled(finishedRun().trajectory, { command, minScore: 0.5, enforce: false });
  expect(verdict).toMatchObject({ outcome, score });
});

test.each([
  [undefined, "command: is missing. It must be a command"],
  [{ command: [] }, "command"],
  [{ command: ["true"], exitcode: 1 }, 'Unknown option "exitcode". Did you mean "exitCode"?'],
  [{ command: ["true"], files: "nowhere" }, 'The hidden files "nowhere" are missing'],
  [{ command: ["true"], files: { "a/../../b": "" } }, 'The hidden file "a/../../b" is not inside the workspace'],
])("%j is bad configuration", async (options, message) => {
  const error = await rejection(verify.compiled(finishedRun().trajectory, options));
  expect(error).toMatchObject({ failureClass: "bad-configuration", message: expect.stringContaining(message) });
});

test("a log has no workspace to verify", async () => {
  await expect(verify.compiled({ steps: [], workspace: "" }, { command: ["true"] })).rejects.toThrow("has none");
});

test.each([
  ["# tests 4\n# suites 0\n# pass 3\n# fail 1\n# cancelled 0", 0.75],
  ["ℹ tests 2\nℹ suites 0\nℹ pass 1\nℹ fail 0\nℹ cancelled 0\nℹ skipped 1", 0.5],
  [" Test Files  1 failed (1)\n      Tests  1 failed | 3 passed (4)", 0.75],
  ["Test Suites: 1 failed, 1 total\nTests:       3 failed, 1 passed, 4 total", 0.25],
  ["===== 1 failed, 2 passed, 1 error, 5 warnings in 0.12s =====", 0.5],
  ["test result: ok. 3 passed; 0 failed; 0 ignored\ntest result: FAILED. 0 passed; 1 failed; 0 ignored", 0.75],
  ["# tests 0\n# suites 0\n# pass 0\n# fail 0\n# cancelled 0", undefined],
  ["1 passed, 3 xfailed in 0.12s", 0.25],
  ["9 passed the exam", undefined],
])("the share of tests passed in %j is %s", async (output, share) => {
  expect(await shareIn(output)).toBe(share);
});
