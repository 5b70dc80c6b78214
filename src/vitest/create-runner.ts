import type { Test, VitestRunner } from "@vitest/runner";
import type { RunnerTestCase, RunnerTestSuite, SerializedConfig, TestContext, TestRunner } from "vitest";
import { matchers } from "../../matchers/index.ts";
import { relativePath, skippedResult } from "../cases/case-result.ts";
import { selectorFor } from "../cases/select.ts";
import { forgetOutsideReads } from "../clock/outside-reads.ts";
import { datasetReads } from "../datasets/reads.ts";
import { liftDeadlines } from "../executor/deadline.ts";
import { installInterceptors } from "../network/install.ts";
import { closeOutside } from "../network/outside.ts";
import { lockStandInKeys } from "../network/placeholder-keys.ts";
import type { Refusal } from "../network/types.ts";
import { keepSparesIn } from "../shared/spare-copies.ts";
import { setRegistrar } from "./bench-case.ts";
import { cleanReports } from "./clean-reports.ts";
import { enterFile, leaveFile } from "./isolation.ts";
import { caseRegistrar } from "./register-case.ts";
import { executorOf, refusalError, runTest } from "./run-test.ts";
import { hostSetups } from "./setup-host.ts";
import { supplyVariables, withdrawVariables } from "./stand-in-variables.ts";
import { declareBuiltInFixture, declareFilteredTags, providedValues, transformedCode } from "./vitest-internals.ts";
import { onceIn, outsideSettings, type VitestApi, type Worker } from "./worker.ts";

/**
 * The hooks of the runner's contract that `TestRunner` leaves to a subclass. `override` checks the others. Only types may
 * come from `@vitest/runner`: Vitest 5 has that code built in, and a second copy would not know the running test.
 */
type RunsTests = Required<Pick<VitestRunner, "runTask" | "onBeforeCollect">>;

function testsIn({ tasks }: RunnerTestSuite): RunnerTestCase[] {
  return tasks.flatMap((task) => (task.type === "suite" ? testsIn(task) : task));
}

/** The runner of the `agentEvals()` project. It gives every test an `executor`, and guards the network around it. */
export function createRunner(vitest: VitestApi): typeof TestRunner {
  vitest.expect.extend(matchers);
  declareBuiltInFixture(vitest, "executor");

  return class RetreadRunner extends vitest.TestRunner implements RunsTests {
    readonly #worker: Worker;
    /** What imports and hooks were refused. */
    readonly #strayRefusals: Refusal[];
    #isSelected: ReturnType<typeof selectorFor> = () => true;

    constructor(config: SerializedConfig) {
      super(config);
      const plan = vitest.inject("retreadPlan")!;
      const update = config.snapshotOptions.updateSnapshot;
      const secrets = cleanReports(this);
      this.#worker = {
        vitest,
        plan,
        update,
        secrets,
        provided: providedValues(this),
        viteRoot: config.root,
        codeOf: (file) => transformedCode(this, file),
        project: config.name ?? "",
        once: onceIn(plan.id),
      };
      this.#strayRefusals = installInterceptors({ ...outsideSettings(plan), guardsHooks: true }, secrets);
      // An isolated worker ends with its file, and its copies would pile up.
      keepSparesIn(config.isolate ? undefined : plan.spares);
      if (config.testTimeout === 0) liftDeadlines();
      // Cases carry any tags they like.
      declareFilteredTags(config);
    }

    onBeforeCollect(): void {
      withdrawVariables();
      const { isolate, experimental } = this.config;
      // Without Vite's module runner, Node loads the project's files, and it loads none twice.
      const canReload = experimental.viteModuleRunner !== false;
      if (!isolate && canReload && !vitest.inject("retreadSharesModules")) {
        enterFile(this, vitest);
        forgetOutsideReads();
      }
      // Last, since `enterFile` saves the environment, and would put each file's lock back for the next.
      lockStandInKeys();
    }

    override onAfterRunFiles(...args: Parameters<TestRunner["onAfterRunFiles"]>): void {
      super.onAfterRunFiles(...args);
      closeOutside();
      withdrawVariables();
      leaveFile(vitest);
    }

    override onCollectStart(...args: Parameters<TestRunner["onCollectStart"]>): void {
      super.onCollectStart(...args);
      const [file] = args;
      const { plan, update } = this.#worker;
      const { baseline, settings, selection } = plan;
      file.meta.retreadRun = { mode: settings.mode, gate: settings.gate, baseline, update, shard: selection.shard };
      this.#isSelected = selectorFor(relativePath(settings.root, file.filepath), selection);
      supplyVariables(this.#worker, vitest.inject("retreadSharesModules") ? undefined : file.filepath);
      hostSetups(this, this.#worker, file);
      setRegistrar(caseRegistrar(this.#worker, file.filepath));
      // A module that files share reads its datasets only for the first of them.
      const earlier = vitest.inject("retreadSharesModules") ? datasetReads.paths : [];
      file.meta.retreadDatasets = [...earlier];
      Object.assign(datasetReads, { caseFile: file.filepath, paths: file.meta.retreadDatasets });
    }

    override async importFile(...args: Parameters<TestRunner["importFile"]>): Promise<unknown> {
      const loading = Promise.resolve(super.importFile(...args));
      await loading.catch(() => undefined);
      const refusals = this.#strayRefusals.splice(0);
      if (refusals.length === 0) return loading;
      // A file that needs the network in order to load is checked when it runs.
      if (this.#worker.plan.isCheckingFirst) return undefined;
      throw refusalError(refusals);
    }

    /** In a paid run, a file with an invalid case runs only its invalid cases, which then say what is wrong. */
    override onBeforeRunSuite(suite: RunnerTestSuite): Promise<void> {
      lockStandInKeys();
      const tests = this.#worker.plan.paid && suite === suite.file ? testsIn(suite) : [];
      const valid = tests.filter(({ meta, mode }) => mode === "skip" || !meta.retreadCase?.problem);
      // Vitest's main process has the modes already, and takes a test without a result for one whose worker stopped.
      if (valid.length < tests.length)
        for (const test of valid) Object.assign(test, { mode: "skip", result: { state: "skip" } });
      return super.onBeforeRunSuite(suite);
    }

    /** Vitest calls this as each test is defined. */
    override extendTaskContext(context: TestContext): TestContext {
      const test = context.task as RunnerTestCase;
      const listing = test.meta.retreadCase;
      const name = test.fullTestName;
      const selected = this.#isSelected({ id: listing?.id ?? name, name, tags: test.tags ?? [] });
      if (listing) listing.selected = selected;
      if (listing && selected && test.mode === "skip") {
        const file = relativePath(this.#worker.plan.settings.root, test.file.filepath);
        test.meta.retreadResults = [skippedResult(listing, file)];
      }
      if (!selected) test.mode = "skip";
      return Object.assign(super.extendTaskContext(context), { executor: executorOf(test) });
    }

    runTask(test: Test): Promise<void> {
      return runTest(test as RunnerTestCase, this.#worker);
    }

    override async onAfterRunSuite(suite: RunnerTestSuite): Promise<void> {
      const refusals = this.#strayRefusals.splice(0);
      if (refusals.length > 0 && suite.result) {
        const { name, message, failureClass } = refusalError(refusals);
        suite.result.state = "fail";
        (suite.result.errors ??= []).push({ name, message, failureClass });
      }
      if (this.#worker.plan.survey && suite === suite.file) {
        const { surveysOf } = await import("../probe/survey.ts");
        suite.meta.retreadSurvey = await Promise.all(surveysOf(this.#worker, suite.file.filepath).values());
      }
      await super.onAfterRunSuite(suite);
    }
  };
}
