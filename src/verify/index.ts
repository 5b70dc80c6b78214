export { type Collected, type CollectOptions, collectResults } from "./collect-results.ts";
export type { CompiledOptions } from "./compiled.ts";
export { handoffLoss, type HandoffLoss, type HandoffOptions } from "./handoff-loss.ts";
export type { ProgrammaticCollect } from "./programmatic-collect.ts";
export type { Verdict, VerificationLevel } from "./types.ts";
export { verify } from "./verify.ts";
