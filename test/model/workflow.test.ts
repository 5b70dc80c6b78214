import { expect, test } from "vitest";
import { recordTravelAgent, startModel } from "./support.ts";

const outputTokens = (project) =>
  project
    .report()
    .cases.flatMap(({ trials }) => trials)
    .flatMap(({ usage }) => Object.values(usage))
    .reduce((sum, { outputTokens }) => sum + outputTokens, 0);

test.each([false, true])("a real model is recorded, replayed, edited and healed (stream: %s)", async (stream) => {
  const model = await startModel();
  const project = await recordTravelAgent(model, { cities: ["Oslo", "Rome"], stream });
  const recorded = await model.generated();
  expect(outputTokens(project)).toBe(recorded);

  async function run(command, exitCode, env = {}) {
    const result = await project.retread([command], env);
    expect(result.exitCode, result.output).toBe(exitCode);
    return result.output;
  }
  await run("replay", 0, { ...model.env, CI: "1" });
  expect(project.report().summary).toMatchObject({ passed: 2, tokensSpent: 0 });

  project.edit("agent.ts", "tool_call_id: id, content: results[name]", 'tool_call_id: id, content: "rainy"');
  expect(await run("replay", 1, model.env)).toMatch(/\+ rainy/);
  expect(await model.generated()).toBe(recorded);

  await run("heal", 0, model.env);
  const healed = (await model.generated()) - recorded;
  expect(healed).toBeGreaterThan(0);
  expect(healed).toBeLessThan(outputTokens(project));
  await run("replay", 0, { CI: "1" });
  expect(project.read("cassettes/oslo.json")).toContain("rainy");
});
