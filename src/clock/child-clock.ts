import type { CaseClock } from "./case-clock.ts";
import { machinePlace, systemNow } from "./machine.ts";
import type { ChildClock } from "./types.ts";

/** A clock that goes on from `clock`, for a program with the variables `env`. */
export function childClock(clock: CaseClock, env: NodeJS.ProcessEnv): ChildClock {
  clock.noteOtherClock();
  const aheadMs = clock.now() - systemNow();
  // A harness that gives its program another zone means it.
  if (env.TZ !== undefined && env.TZ !== process.env.TZ) return { aheadMs };
  const { timeZone, locale = machinePlace().locale } = clock.recorded ?? machinePlace();
  return { aheadMs, timeZone, locale };
}
