import { pathToFileURL } from "node:url";
import { builtFile } from "../shared/built-file.ts";
import type { CaseClock } from "./case-clock.ts";
import { machinePlace } from "./machine.ts";

/** The time as the system has it, whatever has been put in place of `Date`. */
function systemNow(): number {
  return Math.round(performance.timeOrigin + performance.now());
}

/** The module that, imported first, gives a Node program or thread a clock that goes on from `clock`. */
export function clockPreload(clock: CaseClock, inheritsPlace: boolean): string {
  clock.noteOtherClock();
  const { timeZone, locale = machinePlace().locale } = clock.recorded ?? machinePlace();
  const query = new URLSearchParams({
    ahead: String(clock.now() - systemNow()),
    ...(inheritsPlace && { timeZone, locale }),
  });
  const url = `${pathToFileURL(builtFile("clock/preload")).href}?${query.toString()}`;
  // A sandbox or a container may hide this package from the program, which must still start.
  return `data:text/javascript,${encodeURIComponent(`await import(${JSON.stringify(url)}).catch(Object)`)}`;
}

/** The variables to add to `env`, so that a program gets the case's clock if it is Node, and its zone in any case. */
export function clockVariables(clock: CaseClock, env: NodeJS.ProcessEnv): Record<string, string> {
  // A harness that gives its program another zone means it.
  const inheritsPlace = env.TZ === undefined || env.TZ === process.env.TZ;
  const preload = `--import=${clockPreload(clock, inheritsPlace)}`;
  return {
    NODE_OPTIONS: env.NODE_OPTIONS ? `${env.NODE_OPTIONS} ${preload}` : preload,
    ...(inheritsPlace && { TZ: (clock.recorded ?? machinePlace()).timeZone }),
  };
}
