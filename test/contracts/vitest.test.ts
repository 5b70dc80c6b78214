// What src/vitest/vitest-internals.ts assumes of Vitest, tried in real runs that have nothing else of Retread's.
// A test's name says what has moved when it fails.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { version as vitestVersion } from "vitest/node";
import { createProject, repo } from "../support/project.ts";

const IMPORTS = `
  import * as internals from "./internals.ts";
  import { appendFileSync } from "node:fs";
  const note = (value) => appendFileSync("notes.jsonl", JSON.stringify(value) + "\\n");`;

/** Runs Vitest with the given members on its runner and on a reporter. `notes` has what they passed to `note`. */
function contract({ runner = "", reporter = "", plugin = "", options = "", tests = 'test("a", () => {});', files }) {
  const project = createProject({
    "internals.ts": readFileSync(join(repo, "src/vitest/vitest-internals.ts"), "utf8"),
    "runner.ts": `${IMPORTS}
      import { TestRunner } from "vitest";
      export default class extends TestRunner { ${runner} }`,
    "vitest.config.ts": `${IMPORTS}
      export default {
        plugins: [{ name: "contract", ${plugin} }],
        test: { runner: "./runner.ts", reporters: ["verbose", { ${reporter} }], ${options} },
      };`,
    "a.test.ts": `${IMPORTS}
      import { expect, test } from "vitest";
      ${tests}`,
    "notes.jsonl": "",
    ...files,
  });
  const run = async (...args) => {
    const { all: output } = await project.spawn(project.vitestBin, ["run", ...args]);
    const lines = project.read("notes.jsonl").split("\n").slice(0, -1);
    return { output, notes: lines.map((line) => JSON.parse(line)) };
  };
  return { run };
}

async function expectNotes(parts, wanted, ...args) {
  const { notes, output } = await contract(parts).run(...args);
  expect(notes, output).toEqual(wanted);
}

test("the list of built-in fixtures is reached through `test`, and lets a fixture use a member of the context", () =>
  expectNotes(
    {
      runner: `extendTaskContext(context) { return Object.assign(super.extendTaskContext(context), { own: 7 }); }`,
      tests: `internals.declareBuiltInFixture({ test }, "own");
        test.extend({ more: ({ own }, use) => use(own + 1) })("a", ({ more }) => note(more));`,
    },
    [8],
  ));

test("TestRunner#workerState.rpc carries every text of a test", async () => {
  const { output, notes } = await contract({
    runner: `constructor(config) {
      super(config);
      const value = (it) => it && JSON.parse(JSON.stringify(it).replaceAll("raw:", "filtered:"));
      internals.filterReports(this, { log: value, value });
    }`,
    tests: `test("a", async ({ annotate }) => {
      console.log("raw:onUserConsoleLog");
      await annotate("raw:onTaskArtifactRecord");
      void Promise.reject(new Error("raw:onUnhandledError"));
      await new Promise((resolve) => setTimeout(resolve, 10));
      throw new Error("raw:onTaskUpdate");
    });`,
    reporter: `onTestModuleCollected: (module) => module.errors().forEach(({ message }) => note(message))`,
    files: { "b.test.ts": 'throw new Error("raw:onCollected");' },
  }).run();
  for (const method of ["onUserConsoleLog", "onTaskArtifactRecord", "onUnhandledError", "onTaskUpdate"]) {
    expect.soft(output, `rpc.${method}`).toContain(`filtered:${method}`);
  }
  expect(notes, "rpc.onCollected").toEqual(["filtered:onCollected"]);
});

test("workerState.providedContext holds every provided value", () =>
  expectNotes(
    {
      runner: "runTask() { note(internals.providedValues(this)); }",
      tests: 'test("a", () => {});',
      options: "provide: { port: 1, retreadPlan: 2 }",
    },
    [{ port: 1 }],
  ));

test("workerState.evaluatedModules holds code whose imports are __vite_ssr_import__ calls", () =>
  expectNotes(
    {
      runner: `async runTask({ file }) {
        note(internals.importsIn(internals.transformedCode(this, file.filepath)).filter(({ url }) => url.endsWith("y.ts")));
      }`,
      tests: 'import "./early.ts"; test("a", () => import("./lazy.ts"));',
      files: { "early.ts": "", "lazy.ts": "" },
    },
    [
      [
        { url: "/early.ts", isDynamic: false },
        { url: "/lazy.ts", isDynamic: true },
      ],
    ],
  ));

test("config.tagsFilter is checked against config.tags after the runner is made", () =>
  expectNotes(
    {
      runner: "constructor(config) { super(config); internals.declareFilteredTags(config); }",
      options: "strictTags: false",
      tests: 'for (const tag of ["quick", "slow"]) test(tag, { tags: [tag] }, () => note(tag));',
    },
    ["quick"],
    "--tags-filter=quick && !slow",
  ));

test.for([
  ["skip() throws the code VITEST_PENDING", 'test("a", ({ skip }) => skip());'],
  ["a cancelled test throws a TestRunAbortError", 'test("a", () => new Promise(() => console.log("cancel")));'],
])("%s", ([, tests]) =>
  expectNotes(
    {
      runner: `async runTask(test) {
        try { await TestRunner.getTestFn(test)(); } catch (error) { note(internals.isSkipOrCancel(error)); }
      }`,
      reporter: `onInit(vitest) { this.vitest = vitest; },
        onUserConsoleLog() { void this.vitest.cancelCurrentRun("keyboard-input"); }`,
      tests,
    },
    [true],
  ),
);

test("test.retry is read again after each attempt", () =>
  expectNotes(
    {
      tests: `test("a", { retry: 5 }, ({ task }) => {
        note(task.result.retryCount);
        if (task.result.retryCount === 1) internals.stopRetrying(task);
        throw new Error("failed");
      });`,
    },
    [0, 1],
  ));

test("expect.soft keeps its failures in test.result, and nowhere else", () =>
  expectNotes(
    {
      tests: `test("a", ({ task }) => {
        const take = internals.softErrorTaker(task);
        expect.soft(1).toBe(2);
        note(take().length);
      });`,
      reporter: "onTestRunEnd: ([module]) => note(module.state())",
    },
    [1, "passed"],
  ));

test("Vitest#reporters is the live list of reporters", () =>
  expectNotes(
    {
      reporter: `onInit(vitest) {
        note(internals.reportersOf(vitest).includes(this));
        internals.reportersOf(vitest).push({ onTestRunEnd: () => note("heard") });
      }`,
    },
    [true, "heard"],
  ));

test("Vitest#projects can be replaced before a run", () =>
  expectNotes(
    {
      options: 'projects: [{ test: { name: "kept" } }, { test: { name: "dropped" } }]',
      reporter: `onInit: (vitest) => internals.keepProjects(vitest, ({ name }) => name === "kept"),
        onTestModuleEnd: ({ project }) => note(project.name)`,
    },
    ["kept"],
  ));

test("Vitest#state.blobs.files can be edited in onInit", async () => {
  const { run } = contract({
    reporter: `onInit(vitest) { internals.blobFiles(vitest)[0].tasks[0].name = "edited"; },
      onTestCaseResult: ({ name }) => note(name)`,
  });
  await run("--reporter=blob", "--outputFile=blobs/1.json");
  const { notes, output } = await run("--merge-reports=blobs");
  expect(notes, output).toEqual(["edited"]);
});

test("Vitest#snapshot.options.updateSnapshot follows enableSnapshotUpdate()", () =>
  expectNotes(
    {
      reporter: `onInit(vitest) {
        note(internals.updateMode(vitest));
        vitest.enableSnapshotUpdate();
        note(internals.updateMode(vitest));
      }`,
    },
    ["new", "all"],
  ));

test("an unhandled error has its test file in VITEST_TEST_PATH", () =>
  expectNotes(
    {
      tests:
        'test("a", () => new Promise((resolve) => { Promise.reject(new Error("lost")); setTimeout(resolve, 10); }));',
      reporter: "onTestRunEnd: (_modules, [error]) => note(internals.testFileOf(error))",
    },
    [expect.stringMatching(/\/a\.test\.ts$/)],
  ));

test("the code of an error in Vitest's arguments starts with VITEST_", () =>
  expectNotes(
    {
      reporter: `onInit: (vitest) =>
        vitest.globTestSpecifications(["a.test.ts:1-2"]).catch((error) => note(internals.isUsageError(error)))`,
    },
    [true],
  ));

test("a plugin's context has defineCacheKeyGenerator or experimental_defineCacheKeyGenerator", () =>
  expectNotes(
    { plugin: 'configureVitest(context) { internals.addToCacheKey(context, () => "key"); note("added"); }' },
    ["added"],
  ));

test("a file that calls vi.mock names the results of its static imports __vi_import_N__", () =>
  expectNotes(
    {
      runner: `async runTask({ file }) {
        const imports = internals.importsIn(internals.transformedCode(this, file.filepath));
        note(imports.filter(({ url }) => url.startsWith("/dep")));
      }`,
      tests: `import { vi } from "vitest";
        import { one } from "./dep-1.ts";
        vi.mock("node:os");
        const two = await import("./dep-2.ts");
        test("a", () => [one, two]);`,
      files: { "dep-1.ts": "export const one = 1;", "dep-2.ts": "" },
    },
    [
      [
        { url: "/dep-1.ts", isDynamic: false },
        { url: "/dep-2.ts", isDynamic: true },
      ],
    ],
  ));

test("TestRunner#moduleRunner.mocker and the mock: modules hold all that is left of a file's mocks", () => {
  const file = `${IMPORTS}
    import { test, vi } from "vitest";
    import { get } from "./automatic.ts";
    import { word } from "./late.ts";
    vi.mock("./automatic.ts");
    test("a", () => {
      note([get() ?? "blank", word]);
      vi.mocked(get).mockReturnValue("left over");
      vi.doMock("./late.ts", () => ({ word: "left over" }));
    });`;
  return expectNotes(
    {
      runner: "onBeforeCollect() { internals.forgetMocks(this); }",
      options: "isolate: false, maxWorkers: 1",
      files: {
        "a.test.ts": file,
        "b.test.ts": file,
        "automatic.ts": "export const get = () => 1;",
        "late.ts": 'export const word = "real";',
      },
    },
    [
      ["blank", "real"],
      ["blank", "real"],
    ],
  );
});

test("TestRunner#moduleRunner.evaluator.runExternalModule loads every package", () =>
  expectNotes(
    {
      runner: `onBeforeCollect() {
        internals.aroundExternalImports(this, async (id, load) => (id.includes("/dep/") ? { word: (await load()).word + "!" } : load()));
      }`,
      tests: 'import { word } from "dep"; test("a", () => note(word));',
      files: {
        "node_modules/dep/package.json": '{ "type": "module", "exports": "./index.js" }',
        "node_modules/dep/index.js": 'export const word = "loaded";',
      },
    },
    ["loaded!"],
  ));

test("expect keeps matchers on chai's Assertion, on itself and under $$jest-matchers-object", () =>
  expectNotes(
    {
      tests: `import * as vitest from "vitest";
        test("a", () => {
          const sizes = () => internals.expectRegistries(vitest).map((each) => Reflect.ownKeys(each).length);
          const before = sizes();
          expect.extend({ toBeMine: () => ({ pass: true }) });
          expect.addEqualityTesters([() => undefined]);
          note(sizes().map((size, index) => size - before[index]));
        });`,
    },
    [[1, 1, 1, 1, 1]],
  ));

test("BaseReporter#printErrorsSummary prints the closing list of failures, and nothing else", async () => {
  const { output } = await contract({
    reporter: "onInit(vitest) { internals.filterFailureList(vitest, () => (test) => test.name !== 'first'); }",
    tests: 'for (const name of ["first", "second"]) test(name, () => expect.fail("Broken"));',
  }).run();
  expect(output.match(/FAIL .*/g), output).toEqual(["FAIL  a.test.ts > second"]);
  expect(output).toContain("Tests  2 failed");
});

test.each([
  // Vitest 5 keeps transformed files on disk by default.
  ["", vitestVersion.startsWith("4.")],
  ["fsModuleCache: false", true],
  ["experimental: { viteModuleRunner: false }", false],
  [vitestVersion.startsWith("4.") ? "experimental: { fsModuleCache: true }" : "fsModuleCache: true", false],
])("a project's config says whether Vite transforms its files in every run (%s)", (options, wanted) =>
  expectNotes({ options, plugin: "configureVitest({ project }) { note(internals.transformsEveryRun(project)); }" }, [
    wanted,
  ]),
);
