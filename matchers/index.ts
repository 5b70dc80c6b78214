import type { Matcher } from "./support/define-matcher.ts";
import { toCallTool } from "./to-call-tool.ts";
import { toCallToolsInOrder } from "./to-call-tools-in-order.ts";
import { toChangeOnly } from "./to-change-only.ts";
import { toDelegateTo } from "./to-delegate-to.ts";
import { toFinishWith } from "./to-finish-with.ts";
import { toHaveNoToolErrors } from "./to-have-no-tool-errors.ts";
import { toKeepHandoffs } from "./to-keep-handoffs.ts";
import { toMakeProgress } from "./to-make-progress.ts";
import { toMakeRequest } from "./to-make-request.ts";
import { toMatchTrajectory } from "./to-match-trajectory.ts";
import { toOnlyCallTools } from "./to-only-call-tools.ts";
import { toRespondWith } from "./to-respond-with.ts";
import { toRespondWithJson } from "./to-respond-with-json.ts";
import { toStayWithin } from "./to-stay-within.ts";
import { toWriteFile } from "./to-write-file.ts";
import type { AgentMatchers } from "./types.ts";

export type { AgentMatchers } from "./types.ts";

/** Every matcher, for `expect.extend`. The `agentEvals()` project registers them itself. */
export const matchers: Record<keyof AgentMatchers<void>, Matcher> = {
  toCallTool,
  toCallToolsInOrder,
  toOnlyCallTools,
  toHaveNoToolErrors,
  toMatchTrajectory,
  toMakeProgress,
  toRespondWith,
  toRespondWithJson,
  toFinishWith,
  toStayWithin,
  toWriteFile,
  toChangeOnly,
  toMakeRequest,
  toDelegateTo,
  toKeepHandoffs,
};
