const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const MONTH = String.raw`(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t(?:ember)?)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b`;
const WEEKDAY = String.raw`(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?,? `;
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const TIME = String.raw`\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:\s?[AaPp][Mm]\b)?`;
const ZONE = String.raw`(?:Z\b| ?(?:GMT|UTC)?[+-]\d\d?:?\d\d\b| GMT[+-]\d\d?\b| (?:UTC|GMT|[A-Z]{1,3}[DS]T|[CEW]ET)\b)(?: \([A-Z][A-Za-z ]+\))?`;
const DAY_FORMS = [
  String.raw`\d{4}[-/]\d\d?[-/]\d\d?`,
  String.raw`\d\d?[/.]\d\d?[/.]\d{4}`,
  String.raw`${MONTH} {1,2}${DAY}(?!\d)(?:,? \d{4})?`,
  String.raw`${DAY} ${MONTH}(?:,? \d{4})?`,
].join("|");

/** A date, a time of day or both, in the forms that JavaScript, Python and the shell print. */
export const DATE =
  String.raw`(?<!\d)(?:(?:${WEEKDAY})?(?:${DAY_FORMS})(?:(?:T|_|,? (?:at )?)(?:${TIME}|\d\d-\d\d-\d\d(?:-\d{3})?)(?:${ZONE})?(?: \d{4}\b(?: [+-]\d{4}\b)?)?)?` +
  String.raw`|${MONTH} \d{4}|${TIME}(?:${ZONE})?)(?!\d)`;
/** Seconds, milliseconds, microseconds or nanoseconds since 1970, in this century. */
export const EPOCH = String.raw`(?<![\w.-])[1-4]\d{9}(?:\d{3}){0,3}(?:\.\d+)?(?![\w-])`;

export const MOMENT = new RegExp(`${DATE}|${EPOCH}`, "g");

export const IS_EPOCH = new RegExp(`^${EPOCH}$`);
const TIME_PART = new RegExp(String.raw`(${TIME}|(?<=[T_ ])\d\d-\d\d-\d\d(?:-\d{3})?)(${ZONE})?`);
const MONTH_PART = new RegExp(MONTH);
/** Stands in where a text names no year, since it has every day. */
const LEAP_YEAR = 2000;
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

/** One way to read a `DATE` or an `EPOCH`. */
export interface Moment {
  /** In milliseconds, or in months for a text that names no day. */
  value: number;
  /** The value that a time would have if it were written like this one. */
  valueAt(time: number): number;
  /** After how much the value repeats, for a text that leaves out the year or the day. */
  period?: number;
  /** The text says which zone it is in, so the value is in UTC. */
  isAbsolute: boolean;
  hasTime: boolean;
}

/** Every way to read a written moment: `1/2/2030` has two. */
export function readMoment(written: string): Moment[] {
  if (IS_EPOCH.test(written)) {
    const step = written.length === 10 ? 1000 : 1;
    const value = Number(written.replace(".", "").padEnd(13, "0").slice(0, 13));
    return [{ value, valueAt: (time) => floorTo(time, step), isAbsolute: true, hasTime: true }];
  }
  const token = withZoneAtTime(written);
  const [whole, clock, zone] = TIME_PART.exec(token) ?? [];
  const offset = statedOffset(zone);
  const step = clock ? [MINUTE_MS, 1000, 1][clock.match(/\d+/g)!.length - 2]! : DAY_MS;
  const sinceDay = clock ? sinceMidnight(clock) - (offset ?? 0) : 0;
  const common = { isAbsolute: offset !== undefined, hasTime: clock !== undefined };
  const exact = { ...common, valueAt: (time: number) => floorTo(time, step) };
  const days = daysOf(whole ? token.replace(whole, " ") : token);
  if (days.length === 0) return [{ ...exact, value: sinceDay, period: DAY_MS }];
  return days.map(({ year, month, day }) => {
    if (day === undefined) return { ...common, value: year! * 12 + month - 1, valueAt: monthsAt };
    const value = Date.UTC(year ?? LEAP_YEAR, month - 1, day) + sinceDay;
    if (year !== undefined) return { ...exact, value };
    const valueAt = (time: number): number => new Date(floorTo(time, step)).setUTCFullYear(LEAP_YEAR);
    return { ...common, value, valueAt, period: 366 * DAY_MS };
  });
}

function floorTo(time: number, step: number): number {
  return Math.floor(time / step) * step;
}

function monthsAt(time: number): number {
  return new Date(time).getUTCFullYear() * 12 + new Date(time).getUTCMonth();
}

/** Git writes the year between the time and its zone. */
function withZoneAtTime(token: string): string {
  return token.replace(/( \d{4})( [+-]\d{4})$/, "$2$1");
}

function statedOffset(zone = ""): number | undefined {
  const bare = zone.replace(/ \(.*/, "");
  const [, sign, hours, minutes = 0] = /([+-])(\d\d?):?(\d\d)?$/.exec(bare) ?? [];
  if (sign) return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  return /^ ?(?:Z|UTC|GMT)$/.test(bare) ? 0 : undefined;
}

function daysOf(text: string): { year?: number; month: number; day?: number }[] {
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  const named = MONTH_PART.exec(text)?.[0].slice(0, 3).toLowerCase();
  const year = numbers.find((number) => number > 31);
  if (named) return [{ year, month: MONTHS.indexOf(named) + 1, day: numbers.find((number) => number <= 31) }];
  if (numbers.length < 3) return [];
  const [first, second, third] = numbers as [number, number, number];
  if (first === year) return [{ year, month: second, day: third }];
  return [
    { year, month: first, day: second },
    { year, month: second, day: first },
  ];
}

function sinceMidnight(time: string): number {
  const [hours = "0", minutes = "0", seconds = "0", fraction = ""] = time.match(/\d+/g)!;
  const half = /[ap](?=m)/i.exec(time)?.[0].toLowerCase();
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : Number(hours);
  return (
    (hour * 60 + Number(minutes)) * MINUTE_MS + Number(seconds) * 1000 + Number(fraction.padEnd(3, "0").slice(0, 3))
  );
}

/** How a date is written, without what it says or its zone: a changed format is a changed harness. */
export function formatOf(token: string): string {
  if (IS_EPOCH.test(token)) return String(token.split(".")[0]!.length);
  return withZoneAtTime(token)
    .replace(TIME_PART, "$1")
    .replace(/[.,]\d+(?=\s|$)/, "")
    .replace(/\d+/g, "0")
    .replace(/[A-Za-z]+/g, "a")
    .replace(/\s+/g, " ");
}
