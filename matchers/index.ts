import type { Matcher } from "./support/define-matcher.ts";
import { toCallTool } from "./to-call-tool.ts";
import type { AgentMatchers } from "./types.ts";

export type { AgentMatchers } from "./types.ts";

/** Every matcher, for `expect.extend`. The `agentEvals()` project registers them itself. */
export const matchers: Record<keyof AgentMatchers<void>, Matcher> = {
  toCallTool,
};
