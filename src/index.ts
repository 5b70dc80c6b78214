export type { Harness, HarnessContext } from "./harness/types.ts";
export type { Script, ScriptedReply } from "./protocols/script.ts";
export type { ModelRequest } from "./protocols/types.ts";
export { type FailureClass, RetreadError } from "./shared/errors.ts";
export type { Agent, FileChange, HttpCall, Price, Step, ToolCall, Trajectory, Usage } from "./trajectory/types.ts";
export { defineHarness } from "./harness/define-harness.ts";
