import { expect } from "expect";
import { matchers } from "./index.ts";
import type { AgentMatchers } from "./types.ts";

declare module "expect" {
  // oxlint-disable-next-line no-unused-vars -- a merged interface must repeat its type parameters
  interface Matchers<R extends void | Promise<void>, T = unknown> extends AgentMatchers<R> {}
}

expect.extend(matchers);

export { readTrajectory } from "../src/logs/index.ts";
export type { Trajectory } from "../src/trajectory/types.ts";
export { type AgentMatchers, expect, matchers };
