import { run as runInMode, type RunFlags } from "./run.ts";

export function run(files: string[], flags: RunFlags): Promise<number> {
  return runInMode(files, { ...flags, mode: "replay" });
}
