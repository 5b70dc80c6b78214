import { expect, test } from "vitest";
import { harnessOfHarness } from "../../src/loop/index.ts";
import { createCase, toolLoop } from "../support/trial.ts";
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
