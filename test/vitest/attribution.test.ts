import { execa } from "execa";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { agentFiles, caseFile, fieldOf } from "./agent.ts";

const HELD = "model output held fixed";
const writing = (answer) => (request) =>
  JSON.stringify(request).includes("out.txt")
    ? answer
    : { text: `Writing, ${answer}.`, toolCalls: [{ name: "write", args: { path: "out.txt", content: "hello" } }] };
const causes = (project) => fieldOf(project, ({ baseline }) => baseline.attribution);

/** A project with a copy of the agent for each id, whose files are `ID/agent.ts` and so on. */
function agentsFor(ids) {
  const project = createProject();
  for (const id of ids) {
    const files = {
      "agent.ts": agentFiles["agent.ts"]
        .replace("import { write }", 'import { settings, system, tools } from "./setup.ts";\n$&')
        .replace("messages })", "messages, tools, ...settings })")
        .replace('"Be brief."', "system"),
      "tools.ts": agentFiles["tools.ts"]
        .replace("import { join }", 'import "sdk";\n$&')
        .replace("content);", `content + (process.env.FILE_${id} ?? ""));`)
        .replace('"ok"', `process.env.RESULT_${id} ?? "ok"`),
      "setup.ts": `
        const read = (name, otherwise) => JSON.parse(process.env[name + "_${id}"] ?? JSON.stringify(otherwise));
        export const settings = read("SETTINGS", { temperature: 0 });
        export const system = read("SYSTEM", "Be brief.");
        export const tools = [{ type: "function", function: { name: "write", description: read("TOOL", "Writes.") } }];`,
      "node_modules/sdk/package.json": '{ "name": "sdk", "version": "6.1.0" }',
      "node_modules/sdk/index.js": "",
      "template/out.txt": "before",
      "a.bench-case.ts": `
        import { expect } from "vitest";
        import { benchCase } from "vitest-retread";
        import { agent } from "./agent.ts";
        benchCase("${id}", { harness: agent, prompt: "Go", workspaceTemplate: "template" }, () => expect(1).toBe(1));`,
    };
    for (const [name, text] of Object.entries(files)) project.write(`${id}/${name}`, text);
  }
  return project;
}

test("says in words what moved, in a replay, against a named baseline and in compare", async () => {
  const wanted = {
    source: `source/tools.ts changed, ${HELD}`,
    setting: `temperature 0 → 0.7, ${HELD}`,
    unset: `temperature 0 → none, ${HELD}`,
    package: `sdk 6.1.0 → 6.4.0, ${HELD}`,
    system: `the system prompt changed, ${HELD}`,
    tool: `the definition of tool write changed, ${HELD}`,
    template: `the template changed, ${HELD}`,
    prompt: `the prompt changed, ${HELD}`,
    check: `the check changed, ${HELD}`,
    model: "model small → large",
    file: "unknown",
    result: "unknown",
    untouched: undefined,
  };
  const provider = await startProvider(writing("first"));
  const project = agentsFor(Object.keys(wanted));
  expect((await project.vitest([], { ...provider.env, RETREAD_MODE: "record" })).exitCode).toBe(0);
  await project.retread(["baseline-save", "main"]);

  project.edit("source/tools.ts", "content +", '"other" +');
  project.edit("package/node_modules/sdk/package.json", "6.1", "6.4");
  project.write("template/template/out.txt", "hello");
  project.edit("prompt/a.bench-case.ts", '"Go"', '"Stop"');
  project.edit("check/a.bench-case.ts", "toBe(1)", "toBe(2)");
  project.edit("model/agent.ts", '"small"', '"large"');
  const env = {
    SETTINGS_setting: '{ "temperature": 0.7 }',
    SETTINGS_unset: "{}",
    FILE_package: "!",
    SYSTEM_system: '"Be kind."',
    TOOL_tool: '"Saves."',
    FILE_file: "!",
    RESULT_result: "saved",
  };
  const { output } = await project.vitest([], env);
  expect(causes(project)).toEqual(wanted);
  expect(fieldOf(project, ({ baseline }) => baseline.moved)).toMatchObject({
    source: ["harness"],
    model: ["model"],
    file: [],
  });
  expect(output).toContain(`Cause: ${wanted.source}.`);
  expect(output).toContain(`cause: ${wanted.model}`);
  expect(project.read(".retread/report.md")).toContain(`Cause: \`${wanted.setting}\``);

  await project.vitest([], { ...env, RETREAD_BASELINE: "main" });
  const { source: _source, package: _package, template: _template, file: _file, untouched: _same, ...failing } = wanted;
  expect(causes(project)).toMatchObject(failing);
  const { stdout } = await project.retread(["compare", "main"]);
  for (const cause of Object.values(failing)) expect(stdout).toContain(`${cause} (1 case)`);
});

test("calls a new recording sampling noise only when its requests were the same", async () => {
  const wanted = {
    noise: "nothing changed: sampling noise",
    source: "source/tools.ts changed, model resampled",
    several: "model small → large, several/tools.ts changed",
    result: "unknown: the requests changed, but no source or setting did",
    field: "unknown: the requests changed, but no source or setting did",
  };
  const provider = await startProvider(writing("first"));
  const project = agentsFor(Object.keys(wanted));
  const record = { ...provider.env, RETREAD_MODE: "record" };
  await project.vitest([], record);

  for (const id of ["source", "several"]) project.edit(`${id}/tools.ts`, "content +", '"other" +');
  project.edit("several/agent.ts", '"small"', '"large"');
  provider.restart(writing("second"));
  await project.vitest([], {
    ...record,
    RESULT_result: "saved",
    SETTINGS_field: '{ "temperature": 0, "user": "ada" }',
  });
  expect(causes(project)).toEqual(wanted);
});

test("follows the imports of a case file that mocks a module", async () => {
  const mocking = 'import { vi } from "vitest"; vi.mock("node:os");';
  const project = createProject({ ...agentFiles, "a.bench-case.ts": mocking + caseFile('benchCase("a", task);') });
  await project.vitest();
  project.edit("tools.ts", "content);", '"other");');
  await project.vitest();
  expect(causes(project)).toEqual({ a: `tools.ts changed, ${HELD}` });
});

test("run-meta.json shows the harness and the model's settings, without secrets", async () => {
  const project = agentsFor(["a"]);
  const details = 'version: "1.2+" + process.env.BUILD_TOKEN, plugins: ["memory", "audit"],';
  project.edit("a/agent.ts", "name,", `name, ${details}`);
  const provider = await startProvider(writing("done"));
  const secret = "made-up-secret-value";
  const SETTINGS_a = JSON.stringify({ temperature: 0.7, stop: [secret] });
  await project.vitest([], { ...provider.env, RETREAD_MODE: "record", BUILD_TOKEN: secret, SETTINGS_a });
  expect(project.json(".retread/run-meta.json")).toMatchObject({
    harnessDetails: [
      {
        name: "agent",
        version: expect.stringMatching(/^1\.2\+/),
        plugins: ["audit", "memory"],
        packages: { sdk: "6.1.0" },
      },
    ],
    modelSettings: [{ model: "small", settings: { temperature: 0.7 } }],
  });
  for (const file of [".retread/run-meta.json", ".retread/report.json", "a/__baselines__/a.bench-case.ts.json"]) {
    expect(project.read(file)).not.toContain(secret);
  }
});

test("branches that edit different sources and add cases merge, and each entry keeps its own sources", async () => {
  const harness = (name) => `{ name: "h", run: () => ${name} }`;
  const project = createProject({
    "left.ts": 'export const left = "1";',
    "right.ts": 'export const right = "1";',
    "a.bench-case.ts": `
      import { benchCase } from "vitest-retread";
      import { left } from "./left.ts";
      import { right } from "./right.ts";
      benchCase("b", { harness: ${harness("left")}, script: [] });
      benchCase("m", { harness: ${harness("0")}, script: [] });
      benchCase("y", { harness: ${harness("right")}, script: [] });
      for (const id of process.env.ADDED?.split(",") ?? []) benchCase(id, { harness: ${harness("0")}, script: [] });`,
  });
  const baseline = "__baselines__/a.bench-case.ts.json";
  await project.vitest();
  const base = project.read(baseline);
  expect(base.match(/left\.ts/g)).toHaveLength(1);

  for (const [side, ADDED] of Object.entries({ left: "c", right: "c,z" })) {
    project.edit(`${side}.ts`, "1", "2");
    await project.vitest(["-u"], { ADDED });
    project.write(`${side}.json`, project.read(baseline));
    project.edit(`${side}.ts`, "2", "1");
    project.write(baseline, base);
  }
  const merged = await execa("git", ["merge-file", "-p", "left.json", baseline, "right.json"], { cwd: project.root });
  project.write(baseline, merged.stdout);

  project.edit("left.ts", "1", "2");
  project.edit("right.ts", "1", "3");
  await project.vitest([], { ADDED: "c,z", CI: "1" });
  expect(causes(project)).toEqual({ y: `left.ts changed, right.ts changed, ${HELD}` });
  expect(project.report().summary.passed).toBe(4);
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
