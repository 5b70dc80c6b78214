import type {} from "vitest";
import type { AgentMatchers } from "../../matchers/types.ts";

declare module "vitest" {
  // Vitest 4 and 5 give `Matchers` different type parameters, and only a declaration with none merges with both.
  interface Matchers extends AgentMatchers<void> {}
}
