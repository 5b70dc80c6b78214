import { comparison, measure, target, times } from "../support/measure.mjs";
import { recordedProject } from "../support/suites.mjs";

const SESSION = [
  "npm test",
  "echo 'export const total = 11;' > total.js",
  "npm test",
  "echo 'export const total = 12;' > total.js",
  "npm test",
];

const files = (milliseconds) => ({
  "shop/package.json": { type: "module", scripts: { test: "node --test total.spec.js" } },
  "shop/total.js": "export const total = 7;\n",
  "shop/total.spec.js": `
import assert from "node:assert";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { total } from "./total.js";
test("total", async () => assert.equal(await setTimeout(${milliseconds}, total), 12));`,
  "a.bench-case.ts": `
import { expect } from "vitest";
import { benchCase } from "vitest-retread";
import { harness } from "./lib/coding-agent.mjs";
benchCase("fix", { harness, prompt: "Fix it.", workspaceTemplate: "shop", commands: process.env.COMMANDS }, ({ trajectory }) => {
  expect(trajectory.toolCalls.map(({ result }) => result.slice(-1)).join("")).toBe("10100");
});`,
});

/** A session that runs a 10-second test suite three times, with an edit between the runs. */
export async function commands(context) {
  const answer = ({ turns }) => {
    const command = SESSION[turns.filter(({ role }) => role === "tool").length];
    return command ? { toolCalls: [{ id: `call_${turns.length}`, name: "bash", args: { command } }] } : "Done.";
  };
  const project = await recordedProject(context, files(context.scaled(10_000)), { answer });
  const replay = (COMMANDS) => () => project.vitest({ env: { COMMANDS } });
  const results = await measure(context.rounds, { '`"run"`': replay("run"), '`"recorded"`': replay("recorded") });
  const ratio = results['`"run"`'].p50 / results['`"recorded"`'].p50;
  return [
    comparison("The case, without Vitest's start", results, '`"recorded"`'),
    target('`"recorded"` at least 10x as fast as `"run"`', times(ratio), ratio >= 10),
  ];
}
