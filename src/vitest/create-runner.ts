import type { RunnerTask, RunnerTestCase, RunnerTestSuite, SerializedConfig, TestContext, TestRunner } from "vitest";
import { matchers } from "../../matchers/index.ts";
import { relativePath, skippedResult } from "../cases/case-result.ts";
import { selectorFor } from "../cases/select.ts";
import { installInterceptors } from "../network/install.ts";
import { setRegistrar } from "./bench-case.ts";
import { cleanReports } from "./clean-reports.ts";
import { caseRegistrar } from "./register-case.ts";
import { executorOf, refusalError, runTest } from "./run-test.ts";
import { onceIn, type VitestApi, type Worker } from "./worker.ts";

/** The runner of the `agentEvals()` project. It gives every test an `executor`, and guards the network around it. */
export function createRunner(vitest: VitestApi): typeof TestRunner {
  vitest.expect.extend(matchers);

  return class RetreadRunner extends vitest.TestRunner {
    readonly #worker: Worker;
    /** What imports and hooks were refused. */
    readonly #strayRefusals: string[];
    #isSelected: ReturnType<typeof selectorFor> = () => true;

    constructor(config: SerializedConfig) {
      super(config);
      const plan = vitest.inject("retreadPlan")!;
      const state = Reflect.get(this, "workerState") as Worker["state"];
      const update = config.snapshotOptions.updateSnapshot;
      const secrets = cleanReports(state);
      this.#worker = { vitest, state, plan, update, secrets, project: config.name ?? "", once: onceIn(plan.id) };
      this.#strayRefusals = installInterceptors(plan.settings, secrets);
      declareFilteredTags(config);
    }

    override onCollectStart(...args: Parameters<TestRunner["onCollectStart"]>): void {
      super.onCollectStart(...args);
      const [file] = args;
      const { plan, update } = this.#worker;
      const { baseline, settings, selection } = plan;
      file.meta.retreadRun = { mode: settings.mode, gate: settings.gate, baseline, update, shard: selection.shard };
      this.#isSelected = selectorFor(relativePath(settings.root, file.filepath), selection);
      setRegistrar(caseRegistrar(this.#worker));
    }

    override async importFile(...args: Parameters<TestRunner["importFile"]>): Promise<unknown> {
      const loading = Promise.resolve(super.importFile(...args));
      await loading.catch(() => undefined);
      const refusals = this.#strayRefusals.splice(0);
      if (refusals.length > 0) throw refusalError(refusals);
      return loading;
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

    runTask(test: RunnerTask): Promise<void> {
      return runTest(test as RunnerTestCase, this.#worker);
    }

    override async onAfterRunSuite(suite: RunnerTestSuite): Promise<void> {
      const refusals = this.#strayRefusals.splice(0);
      if (refusals.length > 0 && suite.result) {
        const { name, message, failureClass } = refusalError(refusals);
        suite.result.state = "fail";
        (suite.result.errors ??= []).push({ name, message, failureClass });
      }
      await super.onAfterRunSuite(suite);
    }
  };
}

/** Cases carry any tags they like, while `--tags-filter` accepts only declared ones. */
function declareFilteredTags(config: SerializedConfig): void {
  for (const name of config.tagsFilter?.join(" ").match(/[^\s()&|!]+/g) ?? []) {
    if (!config.tags.some((tag) => tag.name === name)) config.tags.push({ name });
  }
}
