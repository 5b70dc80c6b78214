export type { RunOptions } from "../executor/types.ts";
