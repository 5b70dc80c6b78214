import { rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Reporter, SerializedError, TestCase, TestModule, TestProject, TestSpecification } from "vitest/node";
import { relativePath } from "../cases/case-result.ts";
import type { RunPlan } from "../cases/types.ts";
import { surveyYamlCases } from "../cases/yaml/plugin.ts";
import { isPaid } from "../shared/modes.ts";
import { readNamedBaseline } from "../results/named-baselines.ts";
import { messageOf } from "../shared/errors.ts";
import { checkFirst } from "./check-first.ts";
import { withoutRepeatedChanges } from "./failure-list.ts";
import { finishRun } from "./finish-run.ts";
import type { AgentEvalsOptions } from "./options.ts";
import { Progress } from "./progress.ts";
import {
  closeLedger,
  planRun,
  readLedger,
  requestOf,
  runsEveryCase,
  withoutPaying,
  withPaidState,
} from "./run-plan.ts";
import { joinShards, spentInBlobs } from "./shards.ts";
import { transformAhead } from "./transform-ahead.ts";
import { blobFiles, filterFailureList, updateMode } from "./vitest-internals.ts";
import { CaseWatcher } from "./watch.ts";

/** Kept on the process, because saving the configuration makes a new reporter. */
const HAS_RUN = Symbol.for("retread.watch-has-run");

/** Plans each run of one project, and finishes it: baselines, reports and the exit code. */
export class RetreadReporter implements Reporter {
  readonly #project: TestProject;
  readonly #asked: RunPlan;
  readonly #watcher?: CaseWatcher;
  #plan: RunPlan;
  #startedAt = new Date();
  #warnings: string[] = [];
  #shardProblems: string[] = [];
  #startProblems: { file: string; message: string }[] = [];
  #progress?: Progress;
  #isRunning = false;
  /** The file that carries what the run has spent. */
  #spentIn?: TestModule;

  constructor(project: TestProject, options: AgentEvalsOptions) {
    this.#project = project;
    this.#asked = planRun(project, options);
    const { baseline, settings } = this.#asked;
    if (baseline !== undefined) readNamedBaseline(settings.root, baseline);
    if (project.vitest.config.watch) this.#watcher = new CaseWatcher(project, settings.outputDir);
    // Listing the cases starts no run, and loads the files all the same.
    this.#plan = withoutPaying(this.#asked);
    project.provide("retreadPlan", this.#plan);
    project.provide("retreadSettings", settings);
  }

  readonly #removeSpares = (): void => {
    process.off("exit", this.#removeSpares);
    try {
      if (this.#plan.spares) rmSync(this.#plan.spares, { recursive: true, force: true, maxRetries: 3 });
    } catch (error) {
      this.#warnings.push(`The spare copies of templates could not be removed: ${messageOf(error)}`);
    }
  };

  get outputDir(): string {
    return this.#asked.settings.outputDir;
  }

  onInit(): void {
    filterFailureList(this.#project.vitest, withoutRepeatedChanges);
    const files = blobFiles(this.#project.vitest);
    if (files) this.#shardProblems = joinShards(files, this.#project.name);
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const { vitest } = this.#project;
    const { mode } = this.#asked.settings;
    const isUpdate = updateMode(vitest) === "all";
    const isRerun = vitest.config.watch && Reflect.has(globalThis, HAS_RUN);
    if (vitest.config.watch) Reflect.set(globalThis, HAS_RUN, true);
    const own = specifications.filter(({ project }) => project === this.#project);
    const files = own.map(({ moduleId }) => moduleId);
    const hasCases = files.length > 0 && !vitest.config.mergeReports;

    this.#startedAt = new Date();
    this.#warnings = [];
    this.#spentIn = undefined;
    if (isPaid(mode) && isRerun) this.#warnings.push(`This rerun replayed: ${mode} mode holds for the first run only.`);
    else if (isPaid(mode) && isUpdate && hasCases) {
      this.#warnings.push(`This run replayed, because -u never reaches a provider. Use ${mode} mode first, then -u.`);
    }
    const plan = isUpdate || isRerun || !hasCases ? withoutPaying(this.#asked) : this.#asked;
    const stoppable = isRerun && !isUpdate && hasCases ? specifications.map(({ moduleId }) => moduleId) : [];
    const only = this.#watcher?.startRun(plan.settings, stoppable) ?? plan.selection.only;
    const id = `${plan.id}-${this.#startedAt.getTime()}`;
    const { problems, datasets } = await surveyYamlCases(files, plan.settings.root);
    this.#startProblems = problems;
    for (const [file, paths] of datasets) this.#watcher?.noteDatasets(file, paths);
    const selected = {
      ...plan,
      id,
      spares: join(tmpdir(), `retread-spares-${id}`),
      selection: { ...plan.selection, only },
    };
    if (this.#startProblems.length === 0 && isPaid(plan.settings.mode) && !plan.survey)
      this.#startProblems = await checkFirst(this.#project, own, { ...selected, id: `${id}-check` });
    const nothing = withoutPaying({ ...selected, selection: { ...selected.selection, none: true } });
    const planned = this.#startProblems.length > 0 ? nothing : selected;
    const isWhole = (): Promise<boolean> => runsEveryCase(this.#project, planned, files.length);
    this.#plan = await withPaidState(planned, isWhole).catch((error: unknown) => {
      const message = `Nothing ran, since a paid run has to write here: ${messageOf(error)}. Make it writable, or set outputDir.`;
      this.#startProblems.push({ file: relativePath(plan.settings.root, this.outputDir), message });
      return nothing;
    });
    this.#project.provide("retreadPlan", this.#plan);
    process.once("exit", this.#removeSpares);
    this.#isRunning = true;
    if (hasCases) void transformAhead(this.#project, files, () => !this.#isRunning);
    const showsProgress = this.#plan.paid && !requestOf(this.#project).quiet;
    this.#progress = showsProgress ? new Progress(files.length, (line) => vitest.logger.error(line)) : undefined;
  }

  onTestModuleCollected(module: TestModule): void {
    if (module.project !== this.#project) return;
    this.#progress?.add(module);
    this.#watcher?.noteDatasets(module.moduleId, module.meta().retreadDatasets ?? []);
  }

  onTestCaseResult(test: TestCase): void {
    if (test.project !== this.#project) return;
    this.#progress?.finish(test);
    this.#watcher?.note(test);
  }

  /** The blob reporter may write before this one hears that the run has ended. */
  onTestModuleEnd(module: TestModule): void {
    const spent = module.project === this.#project ? readLedger(this.#plan) : undefined;
    if (!spent) return;
    this.#spentIn ??= module;
    this.#spentIn.meta().retreadSpent = { [this.#plan.id]: { tokens: spent.tokens, uncounted: spent.uncounted } };
  }

  async onTestRunEnd(
    modules: readonly TestModule[],
    errors: readonly SerializedError[],
    reason: string,
  ): Promise<void> {
    const plan = this.#plan;
    this.#isRunning = false;
    for (const module of modules) if (module.project === this.#project) this.#watcher?.noteSetups(module);
    this.#watcher?.endRun();
    this.#removeSpares();
    const spent = this.#project.vitest.config.mergeReports ? spentInBlobs(modules, this.#project) : closeLedger(plan);
    const isAlone = this.#project.vitest.projects.length === 1;
    if (!isAlone && !modules.some(({ project }) => project === this.#project)) return;
    await finishRun({
      project: this.#project,
      plan,
      spent,
      modules,
      unhandledErrors: errors,
      wasInterrupted: reason === "interrupted",
      startedAt: this.#startedAt,
      warnings: this.#warnings,
      shardProblems: this.#shardProblems,
      startProblems: this.#startProblems,
    });
  }
}
