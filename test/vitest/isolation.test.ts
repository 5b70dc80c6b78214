import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { config, createProject } from "../support/project.ts";

const HEAD = `
  import fs from "node:fs";
  import { createRequire } from "node:module";
  import { expect, test, vi } from "vitest";
  const require = createRequire(import.meta.url);`;

/** Case files that run in one worker, in the order of their names. */
function suite(bodies, files = {}, options = "") {
  const cases = Object.entries(bodies).map(([name, body]) => [`${name}.bench-case.ts`, HEAD + body]);
  return createProject({
    ...Object.fromEntries(cases),
    ...files,
    "vitest.config.ts": `
      import { BaseSequencer } from "vitest/node";
      class ByName extends BaseSequencer { sort = (files) => files.sort((a, b) => a.moduleId.localeCompare(b.moduleId)) }
      ${config(options).replace("test: {", "test: { maxWorkers: 1, sequence: { sequencer: ByName },")}`,
  });
}

async function expectGreen(project, files, ...args) {
  const { exitCode, output } = await project.vitest(args);
  expect(exitCode, output).toBe(0);
  expect(output).toContain(`Test Files  ${files} passed`);
}

const esPackage = (folder, code) => ({
  [`${folder}/package.json`]: '{ "type": "module", "version": "1.0.0", "exports": "./index.js" }',
  [`${folder}/index.js`]: code,
});

test.for(["forks", "threads"])("each file gets fresh project modules in %s, and packages stay loaded", (pool) => {
  const body = (warm) => `
    import { counter } from "./counter.ts";
    import common from "./imported.cjs";
    import { counter as linked } from "linked";
    import { counter as built } from "built";
    import { counter as installed } from "installed";
    import { counter as setUp } from "./set-up-state.ts";
    test("counts", () => {
      const own = [counter, common, linked, built, require("./required.cjs"), require("./data.json"), require("linked-cjs")];
      expect(own.map((each) => ++each.count)).toEqual(own.map(() => 1));
      expect([setUp.count, ++installed.count]).toEqual([1, ${warm}]);
    });`;
  const [esm, cjs] = ["export const counter = { count: 0 };", "module.exports = { count: 0 };"];
  const project = suite(
    { a: body(1), b: body(2), c: body(3) },
    {
      "counter.ts": esm,
      "set-up-state.ts": esm,
      "set-up.ts": 'import { counter } from "./set-up-state.ts"; counter.count++;',
      "imported.cjs": cjs,
      "required.cjs": cjs,
      "data.json": '{ "count": 0 }',
      ...esPackage("../packages/linked", esm),
      ...esPackage("node_modules/installed", esm),
      "../packages/built/package.json": '{ "exports": "./dist/index.mjs" }',
      "../packages/built/dist/index.mjs": esm,
      "../packages/linked-cjs/index.js": cjs,
    },
    `{ test: { pool: "${pool}", setupFiles: ["./set-up.ts"] } }`,
  );
  for (const name of ["linked", "built", "linked-cjs"]) {
    symlinkSync(project.path(`../packages/${name}`), project.path(`node_modules/${name}`));
  }
  return expectGreen(project, 3);
});

test("every kind of module mock holds for its own file, and for no other", () => {
  const reads = (wanted, mocks = "") => `
    import { read } from "./app.ts";
    ${mocks}
    test("reads", () => expect(read()).toEqual(${JSON.stringify(wanted)}));`;
  const real = reads(["real", "real", "real"]);
  const factories = (word) =>
    reads(
      [word, word, word],
      `vi.mock("./db.ts", () => ({ get: () => "${word}" }));
       vi.mock("client", async (original) => ({ ...(await original()), get: () => "${word}" }));
       vi.mock("node:os", () => ({ hostname: () => "${word}" }));`,
    );
  const automatic = `
    import { get } from "./plain.ts";
    vi.mock("./plain.ts");
    test("starts blank", () => {
      expect([get(), vi.mocked(get).mock.calls.length]).toEqual([undefined, 1]);
      vi.mocked(get).mockReturnValue("left over");
    });`;
  const files = [
    factories("first"),
    real,
    factories("one"),
    factories("two"),
    reads(["folder", "folder", "real"], 'vi.mock("./db.ts"); vi.mock("client");'),
    real,
    automatic,
    automatic,
    `test("late", async () => {
      expect((await import("./plain.ts")).get()).toBe("real");
      vi.doMock("./db.ts", () => ({ get: () => "late" }));
      expect((await import("./app.ts")).read()[0]).toBe("late");
      vi.doMock("client", () => ({ get: () => "never imported" }));
    });`,
    real,
  ];
  const get = (word) => `export const get = () => "${word}";`;
  const project = suite(Object.fromEntries(files.entries()), {
    "app.ts": `
      import { hostname } from "node:os";
      import * as client from "client";
      import * as db from "./db.ts";
      export const read = () => [db.get(), client.get(), /^(first|one|two)$/.exec(hostname())?.[0] ?? "real"];`,
    "db.ts": get("real"),
    "plain.ts": get("real"),
    "__mocks__/db.ts": get("folder"),
    "__mocks__/client.ts": get("folder"),
    ...esPackage("node_modules/client", get("real")),
  });
  return expectGreen(project, files.length);
});

test("what a file does to the process ends with it", () => {
  const body = `
    import { existsSync } from "node:fs";
    import { api } from "client";
    test("finds it clean, and leaves a mess", () => {
      const { STUBBED, ASSIGNED, REPLACED, REMOVED, CHANGED } = process.env;
      expect([STUBBED, ASSIGNED, REPLACED, REMOVED, CHANGED]).toEqual([undefined, undefined, undefined, "1", "1"]);
      expect([globalThis.stubbed, globalThis.assigned, globalThis[Symbol.for("mine")]]).toEqual(Array(3));
      expect([fetch, Date.now, Math.random, existsSync, console.info].filter((each) => each.name === "fake")).toEqual([]);
      expect([vi.isFakeTimers(), new Date().getFullYear() > 2000, api.get()]).toEqual([false, true, "real"]);
      expect([process.cwd(), process.listenerCount("unhandledRejection")]).toEqual([import.meta.dirname, 1]);
      expect(() => expect(1).toBeMine()).toThrow("Invalid Chai property");
      expect([Date.isMine, performance.isMine]).toEqual([undefined, undefined]);
      expect(1).not.toEqual(2);
      expect(expect(1).toCallTool).toBeTypeOf("function");

      const fake = () => 0;
      vi.stubEnv("STUBBED", "1").stubGlobal("stubbed", 1).spyOn(api, "get").mockReturnValue("spied");
      Object.assign(process.env, { ASSIGNED: "1", CHANGED: "2" });
      delete process.env.REMOVED;
      process.env = { ...process.env, REPLACED: "1" };
      globalThis.assigned = globalThis[Symbol.for("mine")] = 1;
      globalThis.fetch = Date.now = Math.random = fs.existsSync = console.info = fake;
      require("node:module").syncBuiltinESMExports();
      process.chdir(fs.mkdtempSync("gone-"));
      fs.rmdirSync(require("node:path").join(import.meta.dirname, fs.readdirSync("..").find((name) => name.startsWith("gone-"))));
      process.on("unhandledRejection", fake);
      expect.extend({ toBeMine: () => ({ pass: true }) });
      expect.addEqualityTesters([() => true]);
      globalThis.Date = class extends Date { static isMine = true };
      globalThis.performance = { isMine: true, now: performance.now.bind(performance) };
      vi.useFakeTimers({ now: 0 });
    });`;
  const files = esPackage("node_modules/client", 'export const api = { get: () => "real" };');
  return expectGreen(
    suite({ a: body, b: body, c: body }, files, '{ test: { env: { REMOVED: "1", CHANGED: "1" } } }'),
    3,
  );
});

test("every file's tests get the plain process.env, which can be posted to a thread", () => {
  const body = 'test("posts", () => expect(structuredClone(process.env).PATH).toBe(process.env.PATH));';
  return expectGreen(suite({ a: body, b: body, c: body }), 3);
});

test("a package's variables reach just the files that import it, and its globals stay", () => {
  const imports = `
    import { read } from "loader";
    test("has both", () => expect([process.env.LOADED, read()]).toEqual(["1", 1]));`;
  const loader = 'process.env.LOADED = "1"; globalThis.polyfill = 1; export const read = () => polyfill;';
  const bodies = { a: imports, b: 'test("has none", () => expect(process.env.LOADED).toBeUndefined());', c: imports };
  return expectGreen(suite(bodies, esPackage("node_modules/loader", loader)), 3);
});

test("a mock in a set-up file holds for every file", () => {
  const body = 'import { get } from "./db.ts"; test("mocked", () => expect(get()).toBe(1));';
  const files = {
    "db.ts": "export const get = () => 0;",
    "set-up.ts": 'import { vi } from "vitest"; vi.mock("./db.ts", () => { let n = 0; return { get: () => ++n }; });',
  };
  return expectGreen(suite({ a: body, b: body }, files, '{ test: { setupFiles: ["./set-up.ts"] } }'), 2);
});

test.for([
  [false, [2, 2]],
  [true, [1, 1]],
])("isolate: %s counts %j in the second file", ([isolate, counts]) => {
  const body = (wanted) => `
    import { counter } from "./counter.ts";
    import { counter as installed } from "installed";
    test("counts", () => expect([++counter.count, ++installed.count]).toEqual([${wanted}]));`;
  const counter = "export const counter = { count: 0 };";
  const files = { "counter.ts": counter, ...esPackage("node_modules/installed", counter) };
  return expectGreen(suite({ a: body([1, 1]), b: body(counts) }, files, `{ isolate: ${JSON.stringify(isolate)} }`), 2);
});

test("a real SDK and an msw server that no file closes work in every file", () => {
  const body = (id) => `
    import { benchCase } from "vitest-retread";
    import client from "node:http";
    import { ChatOpenAI } from "@langchain/openai";
    import { http, HttpResponse } from "msw";
    import { setupServer } from "msw/node";
    const model = new ChatOpenAI({ model: "small" });
    const harness = { name: "h", run: async () => (await model.invoke("Hi")).text };
    benchCase("${id}", { harness, script: ["${id}"] }, ({ trajectory }) => expect(trajectory.finalResponse).toBe("${id}"));
    test("mocked", async () => {
      const url = "http://127.0.0.1:9/";
      setupServer(http.get(url, () => HttpResponse.text("${id}"))).listen();
      expect(await (await fetch(url)).text()).toBe("${id}");
      const response = await new Promise((resolve, reject) => client.get(url, resolve).on("error", reject));
      expect((await response.toArray()).join("")).toBe("${id}");
    });`;
  return expectGreen(suite({ a: body("a"), b: body("b"), c: body("c") }), 3);
});
