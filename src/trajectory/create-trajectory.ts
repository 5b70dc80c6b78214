import { withGetter } from "../shared/attachment.ts";
import { metricsOf } from "./metrics.ts";
import { talksToUser } from "./team.ts";
import type { Agent, Metrics, Step, Trajectory, TrajectoryParts } from "./types.ts";
import { sumUsage } from "./usage.ts";

/** Completes what was observed of a run with everything that follows from it. */
export function createTrajectory(parts: TrajectoryParts): Trajectory {
  const { steps } = parts;
  const agents = parts.agents ?? agentsOf(steps);
  const last = steps.findLast(talksToUser(agents)) ?? steps.at(-1);
  let metrics: Metrics | undefined;
  const known = {
    ...parts,
    agents,
    finalResponse: parts.finalResponse ?? last?.text ?? "",
    finishReason: last?.finishReason ?? "",
    toolCalls: steps.flatMap((step) => step.toolCalls),
    usage: sumUsage(steps.map((step) => step.usage)),
    workspace: parts.workspace ?? "",
  };
  const trajectory: Trajectory = withGetter(known, "metrics", () => (metrics ??= metricsOf(trajectory)));
  return trajectory;
}

/** The agents that took these steps, in order of appearance. */
export function agentsOf(steps: Step[]): Agent[] {
  return [...new Set(steps.map((step) => step.agent))].map((name) => ({ name }));
}
