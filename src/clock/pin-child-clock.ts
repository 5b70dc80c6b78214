import { machinePlace, systemNow } from "./machine.ts";
import { pinClock } from "./pin-clock.ts";
import type { ChildClock } from "./types.ts";

/** Gives this program or thread the clock of the case that started it. */
export function pinChildClock(given: ChildClock): void {
  const unlessOwn = (name: "timeZone" | "locale"): string | undefined =>
    given[name] === machinePlace()[name] ? undefined : given[name];
  const clock = {
    now: (): number => systemNow() + given.aheadMs,
    get timeZone() {
      return unlessOwn("timeZone");
    },
    get locale() {
      return unlessOwn("locale");
    },
  };
  pinClock(() => clock);
}
