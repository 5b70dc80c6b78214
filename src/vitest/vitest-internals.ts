// Every use of an interface that Vitest keeps private, calls experimental or does not document.
// test/contracts/vitest.test.ts checks each one.
import type * as VitestModule from "vitest";
import type {
  RunnerTask,
  RunnerTaskResultPack,
  RunnerTestCase,
  RunnerTestFile,
  SerializedConfig,
  TestArtifact,
  TestRunner,
  UserConsoleLog,
  WorkerGlobalState,
} from "vitest";
import type { Reporter, SerializedError, TestProject, Vitest, VitestPluginContext } from "vitest/node";

/** How to rewrite the texts that a worker sends to the main process. */
export interface ReportFilters {
  /** For console output. */
  log(text: string): string;
  /** For a task's result, an unhandled error or an annotation's message. Returns a copy. */
  value<T>(value: T): T;
}

interface ModuleRunner {
  mocker: { reset(): void; constructor: { pendingIds: unknown[] } };
  evaluator: { runExternalModule(id: string): Promise<unknown> };
}

/** In a file that calls `vi.mock`, a static import becomes a dynamic one whose result is named `__vi_import_N__`. */
const IMPORT = /(__vi_import_\d+__ = await [^"'\n]*?)?__vite_ssr_(dynamic_)?import__\(\s*["'](\/[^"'?]+)/g;
const filteredRpcs = new WeakSet<object>();

// In a worker

function workerStateOf(runner: TestRunner): WorkerGlobalState {
  return Reflect.get(runner, "workerState") as WorkerGlobalState;
}

function moduleRunnerOf(runner: TestRunner): ModuleRunner {
  return Reflect.get(runner, "moduleRunner") as ModuleRunner;
}

/** Filters each message of the runner's worker that can hold a test's text. The first call in a worker holds. */
export function filterReports(runner: TestRunner, filters: ReportFilters): void {
  const state = workerStateOf(runner);
  if (filteredRpcs.has(state.rpc)) return;
  const rewriters: Record<string, (...args: never[]) => unknown[]> = {
    onUserConsoleLog: (log: UserConsoleLog) => [{ ...log, content: filters.log(log.content) }],
    onUnhandledError: (error: unknown, kind: string) => [filters.value(error), kind],
    onTaskUpdate: (packs: RunnerTaskResultPack[], events: unknown) => [
      packs.map(([id, result, meta]) => [id, filters.value(result), meta]),
      events,
    ],
    onCollected: (files: RunnerTask[]) => [
      files.map((file) => Object.assign(file, { result: filters.value(file.result) })),
    ],
    onTaskArtifactRecord(id: string, artifact: TestArtifact) {
      if (artifact.type === "internal:annotation") {
        artifact.annotation.message = filters.value(artifact.annotation.message);
      }
      return [id, artifact];
    },
  };
  state.rpc = new Proxy(state.rpc, {
    get(rpc, method) {
      const send = Reflect.get(rpc, method) as (...args: unknown[]) => unknown;
      if (!Object.hasOwn(rewriters, method)) return send;
      return (...args: never[]) => send(...rewriters[method as string]!(...args));
    },
  });
  filteredRpcs.add(state.rpc);
}

/** The code that Vite made of a file that the worker has loaded, or an empty text. */
export function transformedCode(runner: TestRunner, file: string): string {
  const meta = workerStateOf(runner).evaluatedModules.getModuleById(file)?.meta;
  return meta && "code" in meta ? meta.code : "";
}

/** What the project provides to its tests, without Retread's own values. `inject` gives only a value whose key is known. */
export function providedValues(runner: TestRunner): object {
  return Object.fromEntries(
    Object.entries(workerStateOf(runner).providedContext).filter(([key]) => !key.startsWith("retread")),
  );
}

/** The files that transformed code imports, by their URLs in Vite. */
export function importsIn(code: string): { url: string; isDynamic: boolean }[] {
  return Array.from(code.matchAll(IMPORT), ([, hoisted, dynamic, url]) => ({
    url: url!,
    isDynamic: dynamic !== undefined && !hoisted,
  }));
}

/** Drops the module mocks of the worker's earlier files, which `vi.resetModules` keeps. */
export function forgetMocks(runner: TestRunner): void {
  const { mocker } = moduleRunnerOf(runner);
  mocker.reset();
  // A `vi.doMock` waits here for the next import, of whichever file.
  mocker.constructor.pendingIds.length = 0;
  const modules = workerStateOf(runner).evaluatedModules;
  for (const [id, node] of modules.idToModuleMap) {
    if (!id.startsWith("mock:") && !(node.meta && "mockedModule" in node.meta)) continue;
    modules.invalidateModule(node);
    Reflect.deleteProperty(node, "mockedExports");
  }
}

/** Passes each import that Vite leaves to Node through `around`, in place of the one given before. */
export function aroundExternalImports(
  runner: TestRunner,
  around: (id: string, load: () => Promise<unknown>) => Promise<unknown>,
): void {
  const { evaluator } = moduleRunnerOf(runner);
  const original = Object.getPrototypeOf(evaluator) as typeof evaluator;
  evaluator.runExternalModule = (id) => around(id, () => original.runExternalModule.call(evaluator, id));
}

/** The objects that `expect.extend` and `expect.addEqualityTesters` add to. */
export function expectRegistries({ chai, expect }: Pick<typeof VitestModule, "chai" | "expect">): object[] {
  type Registry = { matchers: object; customEqualityTesters: object };
  const { matchers, customEqualityTesters } = Reflect.get(globalThis, Symbol.for("$$jest-matchers-object")) as Registry;
  return [chai.Assertion.prototype, expect, expect.not, matchers, customEqualityTesters];
}

/** Lets the fixtures of `test.extend` use a member that the runner adds to every test's context. */
export function declareBuiltInFixture({ test }: Pick<typeof VitestModule, "test">, name: string): void {
  const key = Object.getOwnPropertySymbols(test).find(({ description }) => description === "kChainableContext")!;
  const fixtures = (Reflect.get(test, key) as { getFixtures(): object }).getFixtures();
  const names = Reflect.get(fixtures.constructor, "_builtinFixtures") as string[];
  if (!names.includes(name)) names.push(name);
}

/** Declares the tags that `--tags-filter` names, since it accepts only declared ones. */
export function declareFilteredTags(config: SerializedConfig): void {
  for (const name of config.tagsFilter?.join(" ").match(/[^\s()&|!]+/g) ?? []) {
    if (!config.tags.some((tag) => tag.name === name)) config.tags.push({ name });
  }
}

/** Whether a test's body threw because it called `skip()`, or because the run was cancelled. */
export function isSkipOrCancel(error: unknown): boolean {
  const { code, name } = error as { code?: unknown; name?: unknown };
  return code === "VITEST_PENDING" || name === "TestRunAbortError";
}

/** Makes the running attempt at a test its last. */
export function stopRetrying(test: RunnerTestCase): void {
  test.retry = { condition: /(?!)/ };
}

/** Call it as an attempt starts. The function that it returns takes the failures of `expect.soft` out of the result. */
export function softErrorTaker(test: RunnerTestCase): () => Error[] {
  const earlierErrors = test.result!.errors?.length ?? 0;
  const earlierState = test.result!.state;
  return () => {
    const result = test.result!;
    const taken = result.errors?.splice(earlierErrors) ?? [];
    if (taken.length > 0 && earlierErrors === 0) result.errors = undefined;
    if (taken.length > 0) result.state = earlierState;
    return taken.map((error) => Object.assign(new Error(error.message), error));
  };
}

// In the main process

/** The run's reporters, as instances. One that is added to the list hears of the next run. */
export function reportersOf(vitest: Vitest): Reporter[] {
  return Reflect.get(vitest, "reporters") as Reporter[];
}

/**
 * Leaves tests out of the closing list of failures of Vitest's terminal reporters. `newFilter` is called for each list.
 * The run's counts, and the reporters that write a document, are not affected.
 */
export function filterFailureList(vitest: Vitest, newFilter: () => (test: RunnerTestCase) => boolean): void {
  type Printer = { printErrorsSummary?: (files: RunnerTask[], errors: unknown[]) => void };
  const filtered = (tasks: RunnerTask[], isListed: (test: RunnerTestCase) => boolean): RunnerTask[] =>
    tasks.flatMap((task): RunnerTask[] => {
      if (task.type === "test") return isListed(task) ? [task] : [];
      // A suite with an error of its own is named by its identity.
      return [task.result?.errors ? task : { ...task, tasks: filtered(task.tasks, isListed) }];
    });
  for (const reporter of reportersOf(vitest) as Printer[]) {
    const print = reporter.printErrorsSummary?.bind(reporter);
    if (print) reporter.printErrorsSummary = (files, errors) => print(filtered(files, newFilter()), errors);
  }
}

/** Leaves the other projects out of every later run. */
export function keepProjects(vitest: Vitest, isKept: (project: TestProject) => boolean): void {
  vitest.projects = vitest.projects.filter(isKept);
}

/** The files that `--merge-reports` has read. Edits made to the list in a reporter's `onInit` are what is reported. */
export function blobFiles(vitest: Vitest): RunnerTestFile[] | undefined {
  return vitest.state.blobs?.files;
}

/** `all` under `-u`. Unlike the configuration, this also follows the `u` key of watch mode. */
export function updateMode(vitest: Vitest): SerializedConfig["snapshotOptions"]["updateSnapshot"] {
  return vitest.snapshot.options.updateSnapshot;
}

/** The test file that was running when an unhandled error came. */
export function testFileOf(error: SerializedError): unknown {
  return error.VITEST_TEST_PATH;
}

/** Whether Vitest refused to run because of its arguments, such as a filter on a range of lines. */
export function isUsageError(error: unknown): boolean {
  return String((error as NodeJS.ErrnoException).code).startsWith("VITEST_");
}

/** Adds to the key under which Vitest keeps a transformed file on disk. `false` keeps none. Experimental in Vitest 4.1. */
export function addToCacheKey(
  context: VitestPluginContext,
  keyOf: (module: { id: string; sourceCode: string }) => string | false,
): void {
  type Define = (generator: typeof keyOf) => void;
  const hooks = context as { defineCacheKeyGenerator?: Define; experimental_defineCacheKeyGenerator?: Define };
  (hooks.defineCacheKeyGenerator ?? hooks.experimental_defineCacheKeyGenerator)!(keyOf);
}

/** False where Node loads the files itself, or Vitest has them on disk. Vitest 5 moved that option out of `experimental`. */
export function transformsEveryRun({ config }: TestProject): boolean {
  const { viteModuleRunner, fsModuleCache }: Record<string, unknown> = { ...config, ...config.experimental };
  return viteModuleRunner !== false && fsModuleCache !== true;
}
