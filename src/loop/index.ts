export { harnessOfHarness } from "./harness-of-harness.ts";
export type { Check, Iteration, LoopOptions, LoopResult, Role, RoleOptions, Stop } from "./types.ts";
