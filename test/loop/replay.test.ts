import { join } from "node:path";
import { expect, test } from "vitest";
import { commandHarness } from "../../src/harness/command-harness.ts";
import { harnessOfHarness } from "../../src/loop/index.ts";
import { startProvider } from "../support/provider.ts";
import { calls as call, createCase, toolLoop } from "../support/trial.ts";
import { folderWith } from "../verify/support.ts";
import { plan, report, seen } from "./support.ts";

test("a loop over a harness that returns nothing reads its deliverables off the wire, and replays", async () => {
  const inner = { name: "silent", run: ({ prompt }) => toolLoop({}, { prompt }).then(() => {}) };
  const loop = harnessOfHarness({ harness: inner, score: () => 0.5 });
  const script = [JSON.stringify(plan("app")), "Built.", JSON.stringify(report([seen("app")], true))];
  const { run } = createCase();
  const recorded = await run("record", (context) => loop.run(context), { script });
  const replayed = await run("replay", (context) => loop.run(context));
  expect(replayed).toMatchObject({ status: "passed", tokensSpent: 0, iterationScores: [0.5] });
  expect(replayed.trajectory.steps.map(({ agent }) => agent)).toEqual(["planner", "developer", "qa"]);
  expect(JSON.parse(replayed.trajectory.finalResponse).stop).toBe("complete");
  expect(replayed.trajectory.finalResponse).toBe(recorded.trajectory.finalResponse);
});

test.each([
  ["makes no call", []],
  ["gives no text", [""]],
])("a QA that %s does not inherit its report on the commit before", async (_, last) => {
  let calls = 0;
  const inner = {
    name: "silent",
    run: ({ prompt }) => (++calls === 6 && last.length === 0 ? undefined : toolLoop({}, { prompt }).then(() => {})),
  };
  const loop = harnessOfHarness({ harness: inner, iterations: 2, retries: 0 });
  const round = [JSON.stringify(plan("app")), "Built."];
  const script = [...round, JSON.stringify(report([seen("app")])), ...round, ...last];
  const { trajectory } = await createCase().run("replay", (context) => loop.run(context), { script });
  expect(JSON.parse(trajectory.finalResponse).iterations.map(({ decision }) => decision)).toEqual([
    "accepted",
    "unverified",
  ]);
});

test("the token budget stops a role that never ends and ignores its signal, and a replay stops at the same call", async () => {
  const provider = await startProvider(() => ({ ...call("think"), usage: { inputTokens: 90, outputTokens: 10 } }));
  const inner = {
    name: "endless",
    run: ({ prompt }) => toolLoop({ think: () => "" }, { prompt, url: provider.url, client: { apiKey: "dummy" } }),
  };
  const loop = harnessOfHarness({ harness: inner, maxTokens: 250 });
  const { recorded, replayed } = await createCase().roundTrip((context) => loop.run(context), [provider]);
  expect([provider.requests.length, recorded.tokensSpent, replayed.steps]).toEqual([3, 300, 3]);
  expect(JSON.parse(replayed.trajectory.finalResponse).stop).toBe("tokens");
});

test("a score that cannot be judged is no pass, and the recording is kept", async () => {
  const inner = { name: "plain", run: ({ prompt }) => toolLoop({}, { prompt }) };
  const loop = harnessOfHarness({ harness: inner, plain: "once", score: () => "good" });
  const { run, exists } = createCase();
  expect(await run("record", (context) => loop.run(context), { script: ["Built."] })).toMatchObject({
    failureClass: "inconclusive",
    message: expect.stringContaining("Iteration 1 could not be scored: good is not from 0 to 1."),
  });
  expect(exists()).toBe(true);
});

test("hidden tests inside the workspace template are refused", async () => {
  const workspaceTemplate = folderWith({ "hidden/grade.sh": "true" });
  const score = { command: ["sh", "grade.sh"], files: join(workspaceTemplate, "hidden") };
  const loop = harnessOfHarness({ harness: { name: "idle", run() {} }, score });
  expect(
    await createCase().run("replay", (context) => loop.run(context), { script: ["-"], workspaceTemplate }),
  ).toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringContaining("in the folder that the roles see"),
  });
});

test("the token budget also stops a program, whose calls go through the gateway", async () => {
  const endless = `for (;;) await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
    method: "POST",
    headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
    body: JSON.stringify({ model: "m", messages: [{ role: "user", content: "Go on" }] }),
  }).then((reply) => reply.text());`;
  const harness = commandHarness({ command: ["node", "--input-type=module", "-e", endless] });
  const loop = harnessOfHarness({ harness, maxTokens: 250 });
  const script = () => ({ text: "More.", usage: { inputTokens: 90, outputTokens: 10 } });
  const result = await createCase().run("replay", (context) => loop.run(context), { script });
  expect(result).toMatchObject({ status: "passed", steps: 3 });
  expect(JSON.parse(result.trajectory.finalResponse).stop).toBe("tokens");
});
