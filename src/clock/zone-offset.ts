import { RealDateTimeFormat } from "./machine.ts";

const DAY_MS = 86_400_000;
const formats = new Map<string, Intl.DateTimeFormat>();
let last = { zone: "", time: NaN, offset: 0 };

/** How many milliseconds the clocks of `zone` are ahead of UTC at `time`. */
export function zoneOffset(zone: string, time: number): number {
  if (last.zone === zone && last.time === time) return last.offset;
  if (!(Math.abs(time) <= 8.64e15)) return NaN;
  if (!formats.has(zone))
    formats.set(zone, new RealDateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" }));
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([+−-])(\d\d):(\d\d)(?::(\d\d))?/.exec(formats.get(zone)!.format(time)) ?? [];
  const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  last = { zone, time, offset: sign === "+" || size === 0 ? size : -size };
  return last.offset;
}

/** The moment at which the clocks of `zone` show `wall`. A time that is skipped or repeated is read as `Date` reads it. */
export function fromWallTime(zone: string, wall: number): number {
  const [before, after] = [zoneOffset(zone, wall - DAY_MS), zoneOffset(zone, wall + DAY_MS)];
  const fits = (offset: number): boolean => zoneOffset(zone, wall - offset) === offset;
  return wall - (fits(before) || !fits(after) ? before : after);
}
