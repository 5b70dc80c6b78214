import "./matcher-types.ts";
import "./types.ts";

export type { CaseOptions, Check, CheckContext, Executor } from "../cases/types.ts";
export type { RunOptions } from "../executor/types.ts";
export { benchCase } from "./bench-case.ts";
