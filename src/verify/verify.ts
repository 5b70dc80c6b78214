import type { Trajectory } from "../trajectory/types.ts";
import type { CompiledOptions } from "./compiled.ts";
import { conclude } from "./conclude.ts";
import type { Verdict } from "./types.ts";

export const verify = {
  compiled: (trajectory: Trajectory, options: CompiledOptions): Promise<Verdict> =>
    conclude(trajectory, options, async () => (await import("./compiled.ts")).compiledVerdict(trajectory, options)),
};
