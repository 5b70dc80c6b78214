import "./matcher-types.ts";
import "./types.ts";

export type { Check, CheckContext, Executor } from "../cases/types.ts";
export type { CaseOptions } from "../cases/schema.ts";
export type { RunOptions } from "../executor/options.ts";
export { benchCase } from "./bench-case.ts";
