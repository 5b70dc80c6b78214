/** When a run took place, as its harness saw it. */
export interface Clock {
  /** Epoch milliseconds. `start` is that of the process, because a module may read the time as it loads. */
  start: number;
  end: number;
  /** Minutes ahead of UTC. */
  utcOffset: number;
  timeZone: string;
}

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

const IS_EPOCH = new RegExp(`^${EPOCH}$`);
const TIME_PART = new RegExp(String.raw`(${TIME}|(?<=[T_ ])\d\d-\d\d-\d\d(?:-\d{3})?)(${ZONE})?`);
const MONTH_PART = new RegExp(MONTH);
const MINUTE = 60_000;
const DAY_MS = 24 * 60 * MINUTE;
const uptime = process.uptime.bind(process);

export function readClock(): Clock {
  const end = Date.now();
  return {
    start: Math.floor(end - uptime() * 1000),
    end,
    utcOffset: -new Date(end).getTimezoneOffset() || 0,
    // Loading the time-zone data takes longer than a small replay.
    get timeZone() {
      return Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
    },
  };
}

/** Whether a `DATE` or an `EPOCH` names a moment of the run that `clock` describes. */
export function isNow(written: string, clock: Clock): boolean {
  const token = withZoneAtTime(written);
  const within = (moment: number): boolean => moment >= clock.start - MINUTE && moment <= clock.end + MINUTE;
  if (IS_EPOCH.test(token)) return within(Number(token.slice(0, 10)) * 1000);

  const year = /^\d{4}\b/.exec(token)?.[0];
  if (year && Math.abs(Number(year) - new Date(clock.end).getUTCFullYear()) > 1) return false;

  const time = TIME_PART.exec(token);
  const day = time ? token.replace(time[0], " ") : token;
  const stated = /([+-])(\d\d?):?(\d\d)?$/.exec(time?.[2]?.replace(/ \(.*/, "") ?? "");
  const offsets = stated
    ? [Number(`${stated[1]}1`) * (Number(stated[2]) * 60 + Number(stated[3] ?? 0))]
    : [0, clock.utcOffset];
  return offsets.some((offset) =>
    [clock.start, clock.end].some((moment) => {
      const local = moment + offset * MINUTE;
      if (!namesDay(day, new Date(local))) return false;
      return !time || within(local - (local % DAY_MS) + sinceMidnight(time[1]!) - offset * MINUTE);
    }),
  );
}

/** Git writes the year between the time and its zone. */
function withZoneAtTime(token: string): string {
  return token.replace(/( \d{4})( [+-]\d{4})$/, "$2$1");
}

function namesDay(text: string, date: Date): boolean {
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  if (numbers.length === 0) return true;
  const [year, month, day] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
  const named = MONTH_PART.exec(text)?.[0].slice(0, 3).toLowerCase();
  if (named) return named === MONTHS[month - 1] && numbers.every((number) => number === (number > 31 ? year : day));
  const written = numbers.join();
  return [`${year},${month},${day}`, `${month},${day},${year}`, `${day},${month},${year}`].includes(written);
}

function sinceMidnight(time: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = time.match(/\d+/g)!.map(Number);
  const half = /[ap](?=m)/i.exec(time)?.[0].toLowerCase();
  return ((half ? (hours % 12) + (half === "p" ? 12 : 0) : hours) * 60 + minutes) * MINUTE + seconds * 1000;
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
