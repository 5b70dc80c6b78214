import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { config } from "../support/project.ts";
import { caseFile, createSuite } from "./suite.ts";

const ran = ({ cases }) => cases.filter(({ status }) => status !== "skipped").map(({ id }) => id);

test("record, replay, filters, --json and the SDK", async () => {
  const suite = await createSuite({
    "a.bench-case.ts": `${caseFile({ "fix-1": 'tags: ["smoke"]', "fix-2": 'tags: ["smoke", "slow"]', "007": "" })} console.log("from a case");`,
    "unit.test.ts": 'throw new Error("unit tests are not run");',
    "vitest.config.ts": `console.log("from the config"); ${config('{ name: "evals" }').replace("projects: [", 'projects: [{ test: { name: "unit" } }, ')}`,
    "sdk.mjs": `
      import { runBenchmark } from "vitest-retread/sdk";
      const { summary } = await runBenchmark({ ids: ["fix-*"] });
      const missing = await runBenchmark({ ids: ["nothing"] });
      console.error(JSON.stringify([summary.passed, summary.exitCode, missing.summary.exitCode]));`,
  });
  expect(await suite.retread(["record"])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("3 passed") });
  expect(suite.json(".retread/run-meta.json")).toMatchObject({
    mode: "record",
    models: ["house-model"],
    harnesses: ["asker"],
    fingerprint: {
      model: expect.any(String),
      sample: expect.any(String),
      harness: expect.any(String),
      environment: expect.any(String),
    },
  });

  const tagged = await suite.retread(["replay", "--json", "--tag", "smoke", "--tag", "!slow"], {
    RETREAD_MODE: "live",
  });
  expect(JSON.parse(tagged.stdout)).toEqual(suite.report());
  expect(ran(suite.report())).toEqual(["fix-1"]);
  await suite.retread(["run", "--id", "007"]);
  expect(ran(suite.report())).toEqual(["007"]);
  expect((await suite.retread(["run", "no-such-file"])).exitCode).toBe(2);

  const sdk = await suite.spawn("sdk.mjs", []);
  expect(sdk).toMatchObject({ exitCode: 0, stderr: "[2,0,2]", stdout: "from the config\nfrom the config" });
  expect(suite.asked).toHaveLength(3);
});

test("each exit code", async () => {
  const suite = await createSuite(
    {
      "a.bench-case.ts": caseFile({
        pass: "",
        fail: "",
        crash: 'harness: agentOf(() => { throw new Error("boom"); })',
        flaky: 'harness: agentOf((answer) => (globalThis.tried ? answer : (globalThis.tried = "no")))',
        unrecorded: "",
      }),
    },
    { answer: (id) => (id === "fail" ? "no" : "yes") },
  );
  const exitCodeOf = async (...args) => (await suite.retread(["run", ...args])).exitCode;
  expect(await exitCodeOf("--mode", "live", "--id", "pass")).toBe(0);
  expect(await exitCodeOf("--mode", "live", "--id", "fail")).toBe(1);
  expect(await exitCodeOf("--id", "unrecorded")).toBe(2);
  expect(await exitCodeOf("--mode", "live", "--id", "crash", "--id", "fail")).toBe(3);
  expect(await exitCodeOf("--mode", "live", "--id", "flaky", "--retry", "1")).toBe(4);
});

test("a partly solved benchmark stays green against a named baseline until a case gets worse", async () => {
  let failing = ["b"];
  const suite = await createSuite(
    { "a.bench-case.ts": caseFile({ a: "", b: "", c: "" }) },
    { answer: (id) => (failing.includes(id) ? "no" : "yes") },
  );
  expect((await suite.retread(["record"])).exitCode).toBe(1);
  await suite.retread(["baseline-save", "main"]);
  const gated = ["run", "--mode", "live", "--baseline", "main", "--gate", "regressions"];
  expect((await suite.retread(gated)).exitCode).toBe(0);
  failing = ["c"];
  expect((await suite.retread(gated)).exitCode).toBe(1);
  expect(suite.report().summary).toMatchObject({ regressions: 1, improvements: 1, baseline: "main" });
  const { pairings } = JSON.parse((await suite.retread(["compare", "main", "--json"])).stdout);
  expect(pairings).toMatchObject([
    {
      verdict: "within noise",
      regressions: ["c"],
      improvements: ["b"],
      causes: { "nothing changed: sampling noise": 2 },
    },
  ]);
  expect(await suite.retread(["run", "--baseline", "mian"])).toMatchObject({
    exitCode: 2,
    output: expect.stringContaining("The saved ones are: main."),
  });
});

test.each(["record", "live"])("a budget stops a %s run, and --resume pays only for the rest", async (mode) => {
  const suite = await createSuite({ "a.bench-case.ts": caseFile({ a: "", b: "", c: "", d: "" }) });
  const stopped = await suite.retread(["run", "--mode", mode, "--max-tokens", "200", "--max-concurrency", "1"]);
  expect(stopped).toMatchObject({ exitCode: 3, output: expect.stringContaining("budget is used up") });
  expect(suite.report().summary).toMatchObject({ passed: 2, failed: 0, errored: 2, tokensSpent: 200 });
  expect((await suite.retread(["run", "--mode", mode, "--resume"])).exitCode).toBe(0);
  expect(suite.report().summary).toMatchObject({ passed: 4, tokensSpent: 200 });
  expect(suite.asked).toEqual(["a", "b", "c", "d"]);

  suite.edit("agent.ts", "(answer) => answer", "(answer) => answer.trim()");
  await suite.retread(["run", "--mode", mode, "--resume"]);
  expect(suite.asked).toHaveLength(8);
});

test("--max-concurrency bounds the live calls of all workers", async () => {
  let running = 0;
  let most = 0;
  const files = Object.fromEntries(
    ["a", "b", "c"].map((id) => [`${id}.bench-case.ts`, caseFile({ [id]: "trials: 3" })]),
  );
  const answer = async () => {
    most = Math.max(most, ++running);
    await sleep(200);
    running--;
    return "yes";
  };
  const suite = await createSuite(files, { answer });
  expect(
    (await suite.retread(["run", "--mode", "live", "--max-workers", "3", "--max-concurrency", "2"])).exitCode,
  ).toBe(0);
  expect([suite.asked.length, most]).toEqual([9, 2]);
});

test("shards merge into the report of a single run, and a lost shard is not green", async () => {
  const suite = await createSuite({ "a.bench-case.ts": caseFile({ a: "", b: "", c: "", d: "", e: "" }) });
  await suite.retread(["record"]);
  await suite.retread(["replay"]);
  const { summary } = suite.report();
  rmSync(suite.path(".retread"), { recursive: true });
  expect((await suite.retread(["replay", "--shard", "1/2"])).exitCode).toBe(0);
  expect((await suite.retread(["replay", "--merge-reports"])).exitCode).toBe(2);
  await suite.retread(["replay", "--shard", "2/2"]);
  expect((await suite.retread(["replay", "--merge-reports"])).exitCode).toBe(0);
  expect(suite.report().summary).toEqual(summary);
});

test("list-cases and prune", async () => {
  const plain = `
    import { test } from "vitest";
    import { agentOf } from "./agent.ts";
    test("plain", async ({ executor }) => { for (const prompt of ["x", "y"]) await executor.run({ harness: agentOf(), prompt }); });`;
  const suite = await createSuite({
    "a.bench-case.ts": caseFile({ kept: 'trials: 2, tags: ["smoke"]', gone: "" }),
    "plain.bench-case.ts": plain,
    "cassettes/notes.json": '{ "mine": true }',
  });
  await suite.retread(["record"]);
  const recorded = Object.keys(suite.filesIn("cassettes"));
  expect(recorded).toHaveLength(6);
  suite.write("a.bench-case.ts", caseFile({ kept: 'trials: 3, tags: ["smoke"]', other: "" }));
  expect(JSON.parse((await suite.retread(["list-cases", "--json", "--tag", "smoke"])).stdout)).toMatchObject([
    { id: "kept", file: "a.bench-case.ts", harness: "asker", trials: 3, recorded: 2 },
  ]);
  expect((await suite.retread(["list-cases"])).stdout).toMatch(/kept +a.bench-case.ts +asker +2\/3 +smoke\nother /);
  expect(JSON.parse((await suite.retread(["prune", "--json"])).stdout)).toEqual({
    orphans: ["cassettes/gone.json"],
    deleted: false,
  });

  suite.write("broken.bench-case.ts", "import './missing.ts';");
  expect(await suite.retread(["prune", "--delete"])).toMatchObject({
    exitCode: 2,
    output: expect.stringContaining("broken.bench-case.ts"),
  });
  expect(Object.keys(suite.filesIn("cassettes"))).toEqual(recorded);
  rmSync(suite.path("broken.bench-case.ts"));
  suite.write("broken.bench-case.yaml", "id: gone\npromt: hello\n");
  expect(await suite.retread(["prune", "--delete"])).toMatchObject({
    exitCode: 2,
    output: expect.stringContaining("broken.bench-case.yaml"),
  });
  rmSync(suite.path("broken.bench-case.yaml"));
  await suite.retread(["prune", "--delete"]);
  expect(Object.keys(suite.filesIn("cassettes"))).toEqual(recorded.filter((file) => file !== "gone.json"));
  expect(suite.asked).toHaveLength(5);
});

test("commands follow the configured outputDir, and ask which of two projects is meant", async () => {
  const suite = await createSuite({
    "a.bench-case.ts": `${caseFile({ a: "" })} expect(process.env.NODE_ENV).toBe("test");`,
    "vitest.config.ts": config('{ outputDir: "out" }), agentEvals({ name: "nightly" }'),
  });
  expect(await suite.retread(["record"])).toMatchObject({
    exitCode: 2,
    output: expect.stringContaining("--project: agent-evals, nightly"),
  });
  expect((await suite.retread(["record", "--project", "agent-evals"])).exitCode).toBe(0);
  expect((await suite.retread(["baseline-save", "main", "--project", "agent-evals"])).stdout).toContain("Saved 1 case");
});

test("bench times the harness without the model's latency, and notices a slower one", async () => {
  const pause =
    "harness: agentOf((answer) => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(process.env.PAUSE ?? 0)), answer))";
  const suite = await createSuite({ "a.bench-case.ts": caseFile({ a: pause }) });
  const bench = (args, env) => suite.retread(["bench", "--time", "20", ...args], env);
  expect(await bench([])).toMatchObject({
    exitCode: 2,
    output: expect.stringContaining("Only a harness that replays can be timed. a:"),
  });
  await suite.retread(["record"]);
  const report = suite.read(".retread/report.json");
  expect((await bench(["--save"], { RETREAD_MODE: "live" })).stdout).toMatch(/^CASE +MEDIAN.*\na +[\d.]+ ms/);
  const slower = await bench(["--json", "--max-slowdown", "25"], { PAUSE: "200" });
  expect([slower.exitCode, JSON.parse(slower.stdout).cases[0].change.verdict]).toEqual([1, "slower"]);
  expect([suite.asked.length, suite.read(".retread/report.json")]).toEqual([1, report]);
});

test("an aborted runBenchmark stops paying, and rejects with the signal's reason", async () => {
  const cases = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`c${index}`, ""]));
  const sdk = `
    import { runBenchmark } from "vitest-retread/sdk";
    const stop = new AbortController();
    process.on("SIGUSR2", () => stop.abort("enough"));
    console.log(await runBenchmark({ mode: "live", signal: stop.signal }).catch((reason) => reason));`;
  const answer = () => (child.kill("SIGUSR2"), sleep(100, "yes"));
  const suite = await createSuite({ "a.bench-case.ts": caseFile(cases), "sdk.mjs": sdk }, { answer });
  const child = suite.spawn("sdk.mjs", [], suite.env);
  expect(await child).toMatchObject({ exitCode: 0, stdout: "enough" });
  expect(suite.asked.length).toBeLessThan(20);
});
