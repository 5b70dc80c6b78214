export { readTrajectory } from "./read-trajectory.ts";
