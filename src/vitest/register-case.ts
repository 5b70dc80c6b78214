import { dirname, resolve } from "node:path";
import type { RunnerTestCase, TestContext } from "vitest";
import { identityOf } from "../cases/case-result.ts";
import { duplicateId, planCase } from "../cases/plan-case.ts";
import type { Check, PlannedCase } from "../cases/types.ts";
import type { CaseOptions } from "../cases/schema.ts";
import { cassettePath } from "../cassette/path.ts";
import { caseName } from "../results/case-name.ts";
import { configError, messageOf } from "../shared/errors.ts";
import type { Modifier } from "./bench-case.ts";
import { attemptOf } from "./run-test.ts";
import type { CaseListing } from "./types.ts";
import type { Worker } from "./worker.ts";

const NEVER_REPLAYED = "A live case runs only with RETREAD_MODE=live.";

/** Turns the `benchCase` calls of one file into tests: one for each case, or for each of its variants. */
export function caseRegistrar(
  worker: Worker,
): (id: string, options: CaseOptions, check: Check | undefined, modifier?: Modifier) => void {
  const { test } = worker.vitest;
  const ids = new Set<string>();

  return (id, options, check, modifier) => {
    if (typeof id !== "string" || id.trim() === "") {
      throw configError('A case needs an id as its first argument: benchCase("fix-sum", { harness, prompt }).');
    }
    const flags = modifier && { [modifier]: true };
    let variants: PlannedCase[];
    try {
      if (ids.has(id)) throw duplicateId(id);
      ids.add(id);
      variants = planCase(id, options, check);
    } catch (error) {
      const listing = {
        id,
        tags: [],
        trials: 0,
        live: false,
        cassettes: [],
        selected: true,
        problem: messageOf(error),
      };
      return test(id, { ...flags, retry: 0, meta: { retreadCase: listing } }, ({ task }) => {
        attemptOf(task as RunnerTestCase).refuse(listing, error);
      });
    }

    for (const planned of variants) {
      const testOptions = {
        ...flags,
        ...(options.retry !== undefined && { retry: options.retry }),
        // An ablation needs the recording that the variant before it makes.
        ...(options.recordingOf !== undefined && { concurrent: false }),
        // Each trial has its own timeout.
        timeout: 0,
        tags: planned.tags,
        meta: { retreadCase: listingOf(planned, worker) },
      };
      test(caseName(planned), testOptions, ({ task, skip }) => runCase(planned, { task, skip }, worker));
    }
  };
}

async function runCase(
  planned: PlannedCase,
  { task, skip }: Pick<TestContext, "task" | "skip">,
  { plan }: Worker,
): Promise<void> {
  if (planned.live && plan.settings.mode !== "live") skip(NEVER_REPLAYED);
  const attempt = attemptOf(task as RunnerTestCase);
  await attempt.runCase(planned);
  if (plan.bench && planned.options.harness) task.meta.retreadTiming = await attempt.time(planned, plan.bench);
}

function listingOf(planned: PlannedCase, { plan, state }: Worker): CaseListing {
  const { id, variant, trials, live, recordingOf, options } = planned;
  const recorded = live || recordingOf !== undefined ? 0 : trials;
  return {
    ...identityOf(planned),
    trials,
    live,
    cassettes: Array.from({ length: recorded }, (_, trial) =>
      cassettePath(plan.settings.cassettesDir, { id, variant, trial }),
    ),
    log: options.replay && resolve(dirname(state.filepath!), options.replay.log),
    selected: true,
  };
}
