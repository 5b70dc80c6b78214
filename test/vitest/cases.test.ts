import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { agentFiles, caseFile, casesOf, statuses } from "./agent.ts";

const projectOf = (cases, files = {}) => createProject({ ...agentFiles, "a.bench-case.ts": caseFile(cases), ...files });

test("runs trials, variants, plain tests and collection", async () => {
  const project = projectOf(`
    const threeOfFour = ({ trial }) => expect(trial).not.toBe(2);
    benchCase("strict", { ...task, trials: 4 }, threeOfFour);
    benchCase("lenient", { ...task, trials: 4, minPassRate: 0.75 }, threeOfFour);
    benchCase("soft", { ...task, trials: 2, minPassRate: 0.5 }, ({ trial }) => { expect.soft(trial).toBe(1); });
    benchCase("soft-fails", task, () => { expect.soft(1).toBe(2); });
    benchCase("throws-nothing", task, () => { throw undefined; });
    benchCase("ab", { ...task, harness: { a: agent, b: agentWith("Other.") } }, ({ variant }) => expect(variant).toBe("a"));
    benchCase("live-only", { ...task, mode: "real-llm" });
    benchCase(
      "collects",
      { ...task, programmaticCollect: ".", script: [{ toolCalls: [{ name: "write", args: { path: "1.json", content: '{"id":1}' } }] }, "done"] },
      ({ collected }) => expect(collected.results).toEqual([{ id: 1 }]),
    );
    describe("group", () => {
      test("plain", async ({ executor }) => {
        const [first, second] = await Promise.all([executor.run(task), executor.run({ ...task, script: ["other"] })]);
        expect(first).toCallTool("write");
        expect(second.finalResponse).toBe("other");
      });
      test("plain fails", async ({ executor }) => expect(await executor.run(task)).toCallTool("read"));
    });
    describe("hooked", () => {
      afterEach(() => { throw new Error("The hook failed."); });
      benchCase("overruled", task);
    });`);
  const { exitCode, output } = await project.vitest([], { RETREAD_MODE: "record" });

  expect(exitCode).toBe(1);
  expect(statuses(project)).toEqual({
    strict: "failed",
    lenient: "passed",
    soft: "passed",
    "soft-fails": "failed",
    "throws-nothing": "failed",
    "ab [a]": "passed",
    "ab [b]": "failed",
    "live-only": "skipped",
    collects: "passed",
    "group > plain": "passed",
    "group > plain #2": "passed",
    "group > plain fails": "failed",
    overruled: "failed",
  });
  expect(output).toMatch(/Tests +6 failed \| 5 passed \| 1 skipped/);
  expect(output).toContain("3 of 4 trials passed, and 4 must. Trial 2 did not:");
  expect(casesOf(project).strict).toMatchObject({ score: 0.75, line: 9, failureClass: "failed-check" });
  expect(readdirSync(project.path("cassettes")).filter((name) => /^(?:strict|ab)/.test(name))).toHaveLength(6);
  expect(project.json("__baselines__/a.bench-case.ts.json").cases).not.toHaveProperty("overruled");
});

test("runs concurrent cases at once, each on its own traffic", async () => {
  const project = projectOf(`
    let arrive, arrived = 0;
    const all = new Promise((resolve) => (arrive = () => ++arrived === 8 && resolve()));
    const waiting = { name: "waits", run: async (context) => (arrive(), await all, agent.run(context)) };
    for (let n = 0; n < 8; n++) {
      benchCase.concurrent("c" + n, { harness: waiting, prompt: "Go", script: ["answer " + n], timeoutSec: 30 },
        ({ trajectory }) => expect(trajectory.steps.map(({ text }) => text)).toEqual(["answer " + n]));
    }`);
  expect((await project.vitest(["--maxConcurrency=8"])).exitCode).toBe(0);
  expect(project.report().summary.passed).toBe(8);
});

test("runs a live case only in a live run, and filters by undeclared tags", async () => {
  const provider = await startProvider(() => "hello");
  const project = projectOf(`
    benchCase("live", { harness: agent, prompt: "Go", mode: "live", tags: ["smoke"] });
    benchCase("slow", { ...task, tags: ["smoke", "slow"] });
    benchCase("other", task);`);
  const env = { ...provider.env, RETREAD_MODE: "live", CI: "1" };
  expect((await project.vitest(["--tags-filter=smoke && !slow"], env)).exitCode).toBe(0);
  expect(statuses(project)).toEqual({ live: "passed" });
  expect(provider.requests).toHaveLength(1);
  expect([project.exists("cassettes"), project.exists("__baselines__")]).toEqual([false, false]);
});

test("keeps secrets and a model's terminal escapes out of Vitest's output and blob", async () => {
  const secret = "hunter2-Zq8-long-enough";
  const project = projectOf(
    `benchCase("leaky", { ...task, script: ["\\x1b[2J\\n::error::owned"] }, ({ trajectory }) => {
      console.log("key " + process.env.MY_API_KEY);
      expect.soft({ key: process.env.MY_API_KEY }).toEqual({ key: "" });
      throw new Error(trajectory.finalResponse, { cause: new Error(process.env.MY_API_KEY) });
    });`,
    { "b.bench-case.ts": `throw new Error("while loading " + process.env.MY_API_KEY);` },
  );
  const args = ["--reporter=default", "--reporter=blob", "--outputFile.blob=blob.json"];
  const { all } = await project.spawn(project.vitestBin, ["run", ...args], { MY_API_KEY: secret });

  expect(all).toContain("key [retread:redacted]");
  expect(all).toContain("while loading [retread:redacted]");
  expect(all + project.read("blob.json") + project.read(".retread/report.json")).not.toContain("hunter2");
  expect(all).not.toContain("\x1b[2J");
  expect(all).not.toMatch(/^::error/m);
});

test("leaves the user's unit tests and reporters alone", async () => {
  const project = projectOf(`benchCase("one", task);`, {
    "vitest.config.ts": `
      import { withAgentEvals } from "vitest-retread/config";
      export default withAgentEvals({ test: { globalSetup: "./set-up.ts", reporters: ["tap-flat"] } });`,
    "set-up.ts": `export default () => console.error("setting up");`,
    "unit.test.ts": `
      import { expect, test } from "vitest";
      test("unit", ({ executor }) => {
        expect(executor).toBeUndefined();
        expect(process.env.OPENAI_API_KEY).toBeUndefined();
        expect("toCallTool" in expect(1)).toBe(false);
      });`,
  });
  const filtered = await project.spawn(project.vitestBin, ["run", "-t", "unit"]);
  expect([filtered.exitCode, project.exists(".retread")]).toEqual([0, false]);

  const { exitCode, stdout, stderr } = await project.spawn(project.vitestBin, ["run"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/^TAP version 13\n1\.\.2\nok 1 .*\nok 2 .*$/);
  expect(stderr.match(/setting up/g)).toHaveLength(1);
  expect(statuses(project)).toEqual({ one: "passed" });
});
