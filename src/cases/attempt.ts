import type { RunOptions } from "../executor/options.ts";
import type { BaselineEntry } from "../results/baselines/entry.ts";
import { caseName } from "../results/case-name.ts";
import type { Timing } from "../results/time-trial.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { againstBaseline, baselineOf } from "./against-baseline.ts";
import { concludeCase, type Concluded, erroredResult, type Identity, identityOf, relativePath } from "./case-result.ts";
import { watchedFiles } from "./harness-digest.ts";
import { duplicateId, planRun } from "./plan-case.ts";
import { runTrials, startTrial, timeCase } from "./run-case.ts";
import type { Executor, PlannedCase, TestHost } from "./types.ts";

/** Gives a case's result once its test has ended, with what that test threw, if anything. */
type Conclude = (testError: unknown) => Promise<Concluded>;

/** One attempt at one test: the cases that it runs, from their start to their results. */
export class Attempt implements Executor {
  /** Harness sources that no module imports, absolute. */
  readonly watched = new Set<string>();
  readonly #host: TestHost;
  readonly #cases: Conclude[] = [];

  constructor(host: TestHost) {
    this.#host = host;
  }

  async run(options: RunOptions): Promise<Trajectory> {
    const host = this.#host;
    const id = this.#cases.length === 0 ? host.name : `${host.name} #${this.#cases.length + 1}`;
    const starting = (async () => {
      const planned = planRun(id, options, host.tags);
      const before = this.#prepare(planned);
      const trial = await startTrial(planned, 0, host, false);
      return { planned, before, trial, running: trial.run() };
    })();
    this.#add({ id, tags: host.tags }, async (testError) => {
      const { planned, before, trial, running } = await starting;
      await running.catch(() => undefined);
      return againstBaseline(concludeCase(planned, [await trial.close(testError)], host), before, host);
    });
    return (await starting).running;
  }

  /** Runs a case's trials with its checks. Their failures are given by `finish`. */
  async runCase(planned: PlannedCase): Promise<void> {
    const running = (async () => {
      const before = this.#prepare(planned);
      const concluded = concludeCase(planned, await runTrials(planned, this.#host), this.#host);
      return againstBaseline(concluded, before, this.#host);
    })();
    this.#add(identityOf(planned), () => running);
    await running.catch(() => undefined);
  }

  /** Reports a case that cannot run. */
  refuse(identity: Identity, error: unknown): void {
    this.#add(identity, () => Promise.reject(error));
  }

  /** Missing when the case does not replay, which its result explains. */
  time(planned: PlannedCase, limit: { timeMs: number }): Promise<Timing | undefined> {
    return timeCase(planned, this.#host, limit).catch(() => undefined);
  }

  async finish(testError: unknown): Promise<Concluded[]> {
    const concluded: Concluded[] = [];
    for (const conclude of this.#cases) concluded.push(await conclude(testError));
    return concluded;
  }

  #prepare(planned: PlannedCase): BaselineEntry | undefined {
    const { file, testId } = this.#host;
    const name = caseName(planned);
    if (this.#host.once(`owner\0${file}\0${name}`, () => testId) !== testId) throw duplicateId(name);
    const { harness } = planned.options;
    for (const source of harness ? watchedFiles(harness, this.#host) : []) this.watched.add(source);
    return baselineOf(planned, this.#host);
  }

  #add(identity: Identity, conclude: Conclude): void {
    const file = relativePath(this.#host.plan.settings.root, this.#host.file);
    this.#cases.push((testError) =>
      conclude(testError).catch((error: unknown) => ({
        result: erroredResult(identity, file, error),
        errors: [error],
      })),
    );
  }
}
