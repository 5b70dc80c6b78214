import { expect, test } from "vitest";
import { startModel } from "../support/billed.ts";
import { createProject } from "../support/project.ts";

const CASES = `
  import { benchCase } from "vitest-retread";

  async function ask(content) {
    const messages = [{ role: "system", content: process.env.SYSTEM ?? "Be kind." }, { role: "user", content }];
    const reply = await fetch(process.env.PROVIDER, { method: "POST", body: JSON.stringify({ model: "m", messages }) });
    return reply.ok ? reply.text() : ask(content);
  }
  async function run({ tool }) {
    await ask("Plan");
    await ask(await tool("search", async () => "three hits")().catch((error) => error.message));
  }
  const harness = { name: "agent", run };
  benchCase("plain", { harness });
  benchCase("busy", { harness, recordingOf: "plain", faults: [{ step: 2, status: 429 }] });
  benchCase("no-search", { harness, recordingOf: "plain", faults: [{ tool: "search", error: "timed out" }] });`;

test("heal and probe count once what several cases share of a recording", async () => {
  const model = await startModel();
  const project = createProject({ "a.bench-case.ts": CASES });
  async function retread(command, SYSTEM) {
    model.asked.length = 0;
    const env = { PROVIDER: `${model.url}/v1/chat/completions`, SYSTEM };
    return (await project.retread(command.split(" "), env)).stdout;
  }
  const estimate = async (flags, system) => JSON.parse(await retread(`heal --dry-run --json${flags}`, system));

  await retread("record --id plain");
  expect(await estimate("")).toMatchObject({ cases: ["no-search"], calls: 1 });
  await retread("heal");
  expect(model.asked).toHaveLength(1);

  // The cases have six steps between them, and three different requests.
  expect(await retread("probe", "Be nice.")).toContain("the 3 steps whose request changed, out of 3 steps");

  expect(await estimate(" --id busy", "Be nice.")).toMatchObject({ cases: ["busy"], calls: 2 });
  expect(await estimate("", "Be nice.")).toMatchObject({ cases: ["plain", "no-search"], calls: 4 });
  await retread("heal --sample 2", "Be nice.");
  expect([model.asked.length, project.report().summary.passed]).toEqual([4, 3]);
});
