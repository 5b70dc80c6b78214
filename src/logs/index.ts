export type { Trajectory as LoggedTrajectory } from "../trajectory/types.ts";
