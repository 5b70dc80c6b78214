import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { createTauProject, workloadUrl } from "./tau.ts";

test.for([
  { kind: "JSON", STREAM: "0", mostBytes: 6.5e6 },
  { kind: "streamed", STREAM: "1", mostBytes: 10e6 },
])("200 real conversations record and replay: $kind", async ({ kind, STREAM, mostBytes }) => {
  const project = createTauProject();
  const recorded = await project.record({ STREAM });
  expect(recorded.exitCode, recorded.output).toBe(0);
  const bytes = readdirSync(project.path("cassettes")).reduce(
    (sum, name) => sum + statSync(project.path(`cassettes/${name}`)).size,
    0,
  );
  console.log(`${kind}: ${(bytes / 1e6).toFixed(2)} MB of cassettes`);
  expect(bytes).toBeLessThanOrEqual(mostBytes);

  const replayed = await project.vitest([], { STREAM, CI: "1" });
  expect(replayed.exitCode, replayed.output).toBe(0);
  const { summary, cases } = project.report();
  const total = (key) => cases.reduce((sum, { trials }) => sum + trials[0][key], 0);
  expect([summary.passed, summary.tokensSpent, total("steps"), total("toolCalls")]).toEqual([200, 0, 2454, 1164]);

  const { traj } = (await import(workloadUrl)).runs[137];
  const message = traj.findIndex(({ role }) => role === "tool");
  const step = traj.slice(0, message).filter(({ role }) => role === "assistant").length + 1;
  expect((await project.vitest([], { STREAM, TAMPER: `137:${message}` })).exitCode).toBe(1);
  expect(project.report().cases.filter(({ status }) => status !== "passed")).toMatchObject([
    {
      id: "tau-137",
      failureClass: "divergence",
      message: expect.stringContaining(
        `at step ${step}: the request differs from the recording in messages[${message}].content`,
      ),
    },
  ]);
});
