import { RealDate, RealDateTimeFormat } from "./machine.ts";
import type { ClockSource } from "./types.ts";
import { fromWallTime, zoneOffset } from "./zone-offset.ts";

type Method = (this: Date, ...args: unknown[]) => unknown;

const FIELDS = ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds"];
const ISO_DAY = /^(?:[+-]\d\d)?\d{4}(?:-\d\d){0,2}$/;
const NAMES_A_ZONE = /\d\s*(?:z|[ECMP][SD]T)\b|\b(?:GMT|UTC?|[ECMP][SD]T)\b|:\d\d(?:\.\d+)?\s*(?:[ap]m\s*)?[+-]\d/i;

/**
 * Makes the local time of every `Date` that of the current clock's zone. Setting `TZ` would not do: it holds for the
 * whole process, where cases may run at once, and it has no effect in a thread.
 */
export function pinZone(current: () => ClockSource): void {
  const prototype = RealDate.prototype as unknown as Record<string, Method | undefined>;
  const replace = (name: string, inZone: (date: Date, zone: string, args: unknown[]) => unknown): void => {
    const original = prototype[name];
    if (!original) return;
    prototype[name] = function (...args) {
      const { timeZone } = current();
      const isLocal = timeZone === undefined || Number.isNaN(this.getTime());
      return isLocal ? original.apply(this, args) : inZone(this, timeZone, args);
    };
  };
  for (const field of FIELDS)
    replace(`get${field}`, (date, zone) => prototype[`getUTC${field}`]!.call(wallOf(date, zone)));
  for (const field of [...FIELDS, "Milliseconds"]) {
    replace(`set${field}`, (date, zone, args) =>
      date.setTime(fromWallTime(zone, prototype[`setUTC${field}`]!.apply(wallOf(date, zone), args) as number)),
    );
  }
  replace("getTimezoneOffset", (date, zone) => -Math.trunc(zoneOffset(zone, date.getTime()) / 60_000) || 0);
  replace("toDateString", dayText);
  // The zone's name is in the locale's language, so these two change with either.
  for (const name of ["toTimeString", "toString"]) {
    const original = prototype[name]!;
    prototype[name] = function () {
      const { timeZone, locale } = current();
      if ((timeZone ?? locale) === undefined || Number.isNaN(this.getTime())) return original.call(this);
      const format = new RealDateTimeFormat(locale, { timeZone, timeZoneName: "long" });
      const zone = timeZone ?? format.resolvedOptions().timeZone;
      const zoneName = format.formatToParts(this).find(({ type }) => type === "timeZoneName")!.value;
      return `${name === "toString" ? `${dayText(this, zone)} ` : ""}${timeText(this, zone)} (${zoneName})`;
    };
  }
}

/** `Date.parse`, with a text that names no zone read in the one that `zoneOf` gives. */
export function parseIn(text: string, zoneOf: () => string | undefined): number {
  const time = RealDate.parse(text);
  const zone = Number.isNaN(time) || ISO_DAY.test(text) || NAMES_A_ZONE.test(text) ? undefined : zoneOf();
  return zone ? fromWallTime(zone, RealDate.parse(/\dT\d/i.test(text) ? `${text}Z` : `${text} UTC`)) : time;
}

/** A date whose UTC fields are the local fields of `date`. */
function wallOf(date: Date, zone: string): Date {
  return new RealDate(date.getTime() + zoneOffset(zone, date.getTime()));
}

function dayText(date: Date, zone: string): string {
  const [weekday, day, month, year] = wallOf(date, zone).toUTCString().split(/,? /);
  return `${weekday} ${month} ${day} ${year}`;
}

function timeText(date: Date, zone: string): string {
  const minutes = Math.trunc(zoneOffset(zone, date.getTime()) / 60_000);
  const digits = String(Math.trunc(Math.abs(minutes) / 60) * 100 + (Math.abs(minutes) % 60)).padStart(4, "0");
  return `${wallOf(date, zone).toUTCString().slice(-12)}${minutes < 0 ? "-" : "+"}${digits}`;
}
