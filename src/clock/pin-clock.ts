import { RealDate } from "./machine.ts";
import { pinLocale } from "./pin-locale.ts";
import { parseIn, pinZone } from "./pin-zone.ts";
import type { ClockSource } from "./types.ts";
import { fromWallTime } from "./zone-offset.ts";

let pinnedNow: (() => number) | undefined;

/** Whether the user's fake timers, or a spy, have taken the place of the pinned clock. */
export function isDateFaked(): boolean {
  return pinnedNow !== undefined && Date.now !== pinnedNow;
}

/** Makes `Date` and `Intl` follow whichever clock `current` gives, for good. Timers are left alone. */
export function pinClock(current: () => ClockSource): void {
  const now = (): number => current().now();
  const parse = (text: string): number => parseIn(String(text), () => current().timeZone);
  const argumentsOf = (given: unknown[]): unknown[] => {
    if (given.length === 0) return [now()];
    if (given.length === 1) return typeof given[0] === "string" ? [parse(given[0])] : given;
    const { timeZone } = current();
    return timeZone ? [fromWallTime(timeZone, RealDate.UTC(...(given as [number])))] : given;
  };
  // What users put in their place, as with `vi.spyOn(Date, "now")`, goes here too.
  const statics: Record<PropertyKey, unknown> = { now, parse };
  const holderOf = (key: PropertyKey): object => (Object.hasOwn(statics, key) ? statics : RealDate);
  const pinned: DateConstructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_real, given, target) =>
      Reflect.construct(RealDate, argumentsOf(given), target === pinned ? RealDate : target) as object,
    get: (_real, key) => Reflect.get(holderOf(key), key) as unknown,
    set: (_real, key, value, receiver) => Reflect.set(holderOf(key), key, value, receiver),
    getOwnPropertyDescriptor: (_real, key) => Reflect.getOwnPropertyDescriptor(holderOf(key), key),
    defineProperty: (_real, key, descriptor) => Reflect.defineProperty(holderOf(key), key, descriptor),
  });
  Object.defineProperties(statics, { now: { enumerable: false }, parse: { enumerable: false } });
  const native = RealDate.prototype.constructor;
  RealDate.prototype.constructor = pinned;

  // Fake timers replace `Date`, and may then put back one that they took before this.
  let shown = pinned;
  Object.defineProperty(globalThis, "Date", {
    configurable: true,
    get: () => shown,
    set(value: DateConstructor) {
      shown = value === RealDate || value === native ? pinned : value;
    },
  });
  pinnedNow = now;
  pinZone(current);
  pinLocale(current);
}
