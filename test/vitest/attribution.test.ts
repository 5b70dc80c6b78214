import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { agentFiles, fieldOf } from "./agent.ts";

const IDS = ["harness", "resampled", "model", "noise", "several", "untouched"];

test("says of each changed case which parts moved", async () => {
  const writing = (answer) => (request) =>
    JSON.stringify(request).includes("out.txt")
      ? answer(request)
      : { toolCalls: [{ name: "write", args: { path: "out.txt", content: "hello" } }] };
  const provider = await startProvider(writing(() => "first"));
  const project = createProject();
  for (const id of IDS) {
    for (const [name, text] of Object.entries(agentFiles)) project.write(`${id}/${name}`, text);
    project.write(
      `${id}/a.bench-case.ts`,
      `import { benchCase } from "vitest-retread";
       import { agent } from "./agent.ts";
       benchCase("${id}", { harness: agent, prompt: "Go, ${id}" });`,
    );
  }
  const record = { ...provider.env, RETREAD_MODE: "record" };
  expect((await project.vitest([], record)).exitCode).toBe(0);

  for (const id of ["harness", "resampled", "several"]) project.edit(`${id}/tools.ts`, "content);", `"other");`);
  for (const id of ["model", "several"]) project.edit(`${id}/agent.ts`, `"small"`, `"large"`);
  project.edit("noise/a.bench-case.ts", /\);$/, ", () => {});");
  provider.restart(writing(() => "second"));
  await project.vitest(["resampled/", "model/", "noise/", "several/"], record);

  expect((await project.vitest()).exitCode).toBe(1);
  expect(fieldOf(project, ({ baseline }) => baseline.attribution)).toEqual({
    harness: "harness only, model output held fixed",
    resampled: "harness changed, model resampled",
    model: "model changed",
    noise: "nothing changed: sampling noise",
    several: "several: not attributable",
    untouched: undefined,
  });
  expect(fieldOf(project, ({ baseline }) => baseline.moved).harness).toEqual(["harness"]);
});

test("counts watched files and an inline harness's helpers, but not the folder or the machine", async () => {
  const files = {
    "prompt.txt": "one",
    "a.bench-case.ts": `
      import { benchCase } from "vitest-retread";
      const helper = () => "done";
      benchCase("inline", { harness: { name: "h", watch: ["*.txt"], run: () => helper() }, script: [] });`,
  };
  const harnessPart = async (changes) => {
    const project = createProject({ ...files, ...changes });
    await project.vitest();
    return project.report().cases[0].fingerprint.harness;
  };
  const original = await harnessPart({});
  expect(await harnessPart({ "a.bench-case.ts": files["a.bench-case.ts"].replaceAll("\n", "\r\n") })).toBe(original);
  expect(await harnessPart({ "prompt.txt": "two" })).not.toBe(original);
  expect(await harnessPart({ "a.bench-case.ts": files["a.bench-case.ts"].replace("done", "x") })).not.toBe(original);
});
