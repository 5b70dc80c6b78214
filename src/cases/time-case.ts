import { rmSync } from "node:fs";
import { dirname } from "node:path";
import type { CaseClock } from "../clock/case-clock.ts";
import { runTrial } from "../executor/run-trial.ts";
import { timeTrial, type Timing } from "../results/time-trial.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { caseChecks } from "./case-checks.ts";
import { trialSpec } from "./trial-spec.ts";
import type { CaseDefinition, TestHost } from "./types.ts";

/** Times a case's harness by replaying its first trial over and over. Missing when the case does not replay. */
export function timeCase(
  definition: CaseDefinition,
  host: TestHost,
  limit: { timeMs: number },
): Promise<Timing | undefined> {
  const checks = caseChecks(definition, 0, host);
  const timeOnce = async (): Promise<number> => {
    let harnessMs: number | undefined;
    const run = (trajectory: Trajectory, clock: CaseClock): unknown => {
      harnessMs = trajectory.harnessMs;
      return checks.run(trajectory, clock);
    };
    const { result, error } = await runTrial(trialSpec(definition, 0, host), { run });
    if (result.keptWorkspace) rmSync(dirname(result.keptWorkspace), { recursive: true, force: true });
    if (result.score === undefined || harnessMs === undefined) throw error;
    return harnessMs;
  };
  return timeTrial(timeOnce, limit).catch(() => undefined);
}
