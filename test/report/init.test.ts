import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { planInit } from "../../src/cli/init/plan.ts";
import { createProject } from "../support/project.ts";

const UNIT_TEST = `import { expect, test } from "vitest"; test("own test", () => expect(1).toBe(1));`;
const SET_UP = {
  "set-up.ts": "globalThis.ready = true;",
  "src/two.ts": "export const two = 2;",
  "src/own.check.ts": `import { two } from "@/two.ts"; test("own test", () => expect([ready, two]).toEqual([true, 2]));`,
  "left-out.test.ts": `throw new Error("The config leaves this file out");`,
};
const SETTINGS = `{
  resolve: { alias: { "@": new URL("./src", import.meta.url).pathname } },
  test: { include: ["src/*.check.ts"], globals: true, setupFiles: ["./set-up.ts"] },
}`;

function bareProject(files = {}) {
  const project = createProject(files);
  if (!files["vitest.config.ts"]) rmSync(project.path("vitest.config.ts"));
  return project;
}

test.each([
  ["no config", { "own.test.ts": UNIT_TEST }],
  ["no config, in a CommonJS package", { "package.json": "{}", "own.test.ts": UNIT_TEST }],
  ["a Vitest config", { ...SET_UP, "vitest.config.ts": `export default ${SETTINGS};` }],
  [
    "a Vitest config, in a CommonJS package",
    { ...SET_UP, "package.json": "{}", "vitest.config.ts": `export default ${SETTINGS};` },
  ],
  ["a Vite config that is a function", { ...SET_UP, "vite.config.js": `export default async () => (${SETTINGS})` }],
  [
    "projects of its own",
    {
      "own.test.ts": UNIT_TEST,
      "vitest.config.mjs": `export default { test: { projects: [{ test: { name: "a" } }] } };`,
    },
  ],
])("after init in a project with %s, its own test and the example pass", async (_, files) => {
  const project = bareProject(files);
  expect(await project.retread(["init"])).toMatchObject({ exitCode: 0 });
  const { exitCode, all } = await project.spawn(project.vitestBin, ["run", "--reporter=verbose"]);
  expect(all).toMatch(/✓.*own test/);
  expect(all).toMatch(/Tests {2}2 passed \(2\)/);
  expect(exitCode).toBe(0);
  expect(project.report().cases).toMatchObject([{ id: "adds-two-numbers", trials: [{ scripted: true }] }]);
  expect(planInit(project.root).filter(({ content }) => content)).toEqual([]);
});

test("init keeps every line, line ending and file that was there", async () => {
  const project = bareProject({
    "vitest.config.ts":
      '\uFEFF/// <reference types="vitest" />\r\nconst baseConfig = {};\r\nexport default baseConfig; // $& mine\r\n',
    ".gitignore": "node_modules\r\ndist",
    "evals/example.bench-case.ts": "// mine",
  });
  expect((await project.retread(["init"])).output).toMatch(/kept {2}evals\/example.bench-case.ts/);
  expect(project.read("vitest.config.ts").split("\r\n")).toEqual([
    '\uFEFF/// <reference types="vitest" />',
    'import { withAgentEvals } from "vitest-retread/config";',
    "const baseConfig = {};",
    "const baseConfig_ = baseConfig; // $& mine",
    "",
    "export default withAgentEvals(baseConfig_);",
    "",
  ]);
  expect(project.read(".gitattributes")).toBe("cassettes/*.json linguist-generated=true\n");
  expect(project.read(".gitignore")).toBe("node_modules\r\ndist\r\n.retread/\r\n");
  expect(project.read("evals/example.bench-case.ts")).toBe("// mine");
});

test.each([
  ["Windows-1252", "// M\xFCller \x80\r\n", " // \xA0\r\n\r\n"],
  ["Shift JIS", "// \x93\xFA\x96\x7B\n", "\n"],
  ["UTF-8 with a byte-order mark", "", " // \xC3\xA0  \n", "\xEF\xBB\xBF"],
])("init only adds bytes to files in %s", async (_, before, after, mark = "") => {
  const eol = after.includes("\r") ? "\r\n" : "\n";
  const project = bareProject({
    "vitest.config.ts": Buffer.from(`${mark}${before}export default {};${after}`, "latin1"),
    ".gitignore": Buffer.from(`${mark}dist${after}`, "latin1"),
  });
  await project.retread(["init"]);
  const bytesOf = (file) => readFileSync(project.path(file), "latin1");
  expect(bytesOf("vitest.config.ts")).toBe(
    `${mark}import { withAgentEvals } from "vitest-retread/config";${eol}${before}const baseConfig = {};${after}${eol}export default withAgentEvals(baseConfig);${eol}`,
  );
  expect(bytesOf(".gitignore")).toBe(`${mark}dist${after}.retread/${eol}`);
});

test("init leaves files in UTF-16 alone, and says why", () => {
  const wide = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
  const project = bareProject({ ".gitignore": wide("dist\r\n") });
  expect(planInit(project.root)[2]).toEqual({ file: ".gitignore", note: expect.stringContaining("Save it as UTF-8") });
  project.write("vitest.config.ts", wide("export default {};").swap16());
  expect(() => planInit(project.root)).toThrow("vitest.config.ts is not UTF-8 text");
});

test("init sees a project that vitest.workspace.ts already adds", () => {
  const { root } = bareProject({
    "vitest.config.ts": `import projects from "./vitest.workspace.ts";\nexport default { test: { projects } };`,
    "vitest.workspace.ts": `import { agentEvals } from "vitest-retread/config";\nexport default [agentEvals()];`,
  });
  expect(planInit(root)[0]).toEqual({ file: "vitest.config.ts", note: "already has the agent-evals project" });
});

test("init writes nothing when it cannot extend the config", async () => {
  const project = bareProject({ "vitest.config.cjs": "module.exports = {};" });
  const { exitCode, output } = await project.retread(["init"]);
  expect(output).toContain("Wrap what it exports in withAgentEvals");
  expect([exitCode, project.exists("evals"), project.exists(".gitignore")]).toEqual([2, false, false]);
});

test("init refuses a folder that is no package", () => {
  const project = bareProject();
  rmSync(project.path("package.json"));
  expect(() => planInit(project.root)).toThrow("There is no package.json");
});
