import { Attachment } from "../shared/attachment.ts";
import type { Trajectory } from "../trajectory/types.ts";
import type { RunLink } from "./types.ts";

const links = new Attachment<Trajectory, RunLink>();

export function linkRun(trajectory: Trajectory, link: RunLink): void {
  links.set(trajectory, link);
}

/** Missing for a trajectory that no case made, such as one from `readTrajectory`. */
export function runOf(trajectory: Trajectory): RunLink | undefined {
  return links.get(trajectory);
}
