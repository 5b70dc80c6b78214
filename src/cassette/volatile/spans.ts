import { escapeRegExp } from "../../shared/text.ts";
import { type Edit, occurrences, spansOf, withoutOverlaps } from "../../shared/edits.ts";
import { REDACTED, type Secrets } from "../../secrets/secrets.ts";
import { type Clock, DATE, EPOCH, formatOf, isNow, readClock } from "./clock.ts";
import type { IdIndex } from "./id-index.ts";
import { BASE64, IS_DATE, IS_UUID, looksRandom, NUMBER, UUID } from "./tokens.ts";

/** A span of a recorded text where this run's text may differ. */
export interface VolatileSpan extends Edit {
  kind: "secret" | "masked" | "clock" | "zone" | "id" | "port" | "declared";
  /** For a declared span: its pattern, sticky. */
  pattern?: RegExp;
}

/** A declared pattern, ready to search a text and to match at one place. */
export interface Declared {
  everywhere: RegExp;
  here: RegExp;
}

export const MOMENT = new RegExp(`${DATE}|${EPOCH}`, "g");
/** A loopback address with a port in the range that the system hands out. */
export const FREE_PORT = /(?:127\.0\.0\.1|localhost|\[::1\]):(?:327[6-9]\d|32[89]\d\d|3[3-9]\d{3}|[4-6]\d{4})(?!\d)/g;
const MASKED = /\{\{volatile:[^{}]{1,100}\}\}/g;
const HERE = {
  moment: new RegExp(MOMENT.source, "y"),
  date: new RegExp(DATE, "y"),
  number: new RegExp(NUMBER, "y"),
  bareNumber: /\d+(?:\.\d+)?(?:e-\d+)?/y,
  uuid: new RegExp(UUID, "y"),
  port: new RegExp(FREE_PORT.source, "y"),
  base64: new RegExp(BASE64, "y"),
};

/** How a cassette marks a value that the check replay saw change. */
export function mask(value: string): string {
  return `{{volatile:${value}}}`;
}

export function unmask(text: string): string {
  return text.replace(MASKED, (marker) => marker.slice("{{volatile:".length, -2));
}

export function declare(pattern: RegExp | string): Declared {
  const flags = typeof pattern === "string" ? "" : pattern.flags.replace(/[gy]/g, "");
  return { everywhere: new RegExp(pattern, `${flags}g`), here: new RegExp(pattern, `${flags}y`) };
}

export function findVolatileSpans(
  text: string,
  declared: Declared[],
  ids: IdIndex,
  clock: Clock | undefined,
): VolatileSpan[] {
  const of = (kind: VolatileSpan["kind"], spans: Edit[], pattern?: RegExp): VolatileSpan[] =>
    spans.map((span) => ({ ...span, kind, pattern }));
  const spans = [
    ...declared.flatMap(({ everywhere, here }) => of("declared", spansOf(text, everywhere), here)),
    ...of("secret", occurrences(text, REDACTED, REDACTED)),
    ...of("masked", spansOf(text, MASKED)),
    ...of("id", ids.find(text)),
    ...of("port", spansOf(text, FREE_PORT)),
  ];
  if (!clock) return withoutOverlaps(spans);
  const moments = spansOf(text, MOMENT).filter((span) => isNow(span.text, clock));
  return withoutOverlaps([
    ...spans,
    ...of("clock", moments),
    ...of("zone", spansOf(text, zonePattern(clock.timeZone, "g"))),
  ]);
}

/** ICU and the system name UTC differently. */
function zonePattern(timeZone: string, flags: string): RegExp {
  return new RegExp(String.raw`\b(?:${timeZone === "UTC" ? "(?:Etc/)?UTC" : escapeRegExp(timeZone)})\b`, flags);
}

/** A text of this run, with the end of the secret that starts at each place, once a span has needed those. */
export interface Sent {
  text: string;
  secrets: Secrets;
  secretEnds?: Map<number, number>;
}

/** The text that stands at `position` of this run's text in place of `span`, if it is of the same kind. */
export function fill(span: VolatileSpan, sent: Sent, position: number, next: string): string | undefined {
  const current = sent.text;
  const take = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = position;
    return pattern.exec(current)?.[0];
  };
  const asRecorded = current.startsWith(span.text, position) ? span.text : undefined;
  const upToNext = (source: string, atEnd: string): string | undefined =>
    take(new RegExp(`${source}${next ? `(?=${escapeRegExp(next)})` : atEnd}`, "y"));

  switch (span.kind) {
    case "declared":
      return take(span.pattern!) ?? asRecorded;
    case "port":
      return take(HERE.port);
    case "zone":
      return take(zonePattern(readClock().timeZone, "y")) ?? asRecorded;
    case "masked": {
      const value = unmask(span.text);
      return asRecorded ?? take(IS_DATE.test(value) ? HERE.date : /\d$/.test(value) ? HERE.bareNumber : HERE.number);
    }
    case "clock": {
      const moment = take(HERE.moment);
      return moment && formatOf(moment) === formatOf(span.text) && isNow(moment, readClock()) ? moment : asRecorded;
    }
    case "secret": {
      // A replay may have another secret there, or none, so any one word will do.
      sent.secretEnds ??= new Map(sent.secrets.find(current).map(({ start, end }) => [start, end]));
      const end = sent.secretEnds.get(position);
      return (
        asRecorded ??
        (end ? current.slice(position, end) : upToNext(String.raw`[^\s"'\\]*?`, String.raw`(?![^\s"'\\])`))
      );
    }
    case "id": {
      if (IS_UUID.test(span.text)) return take(HERE.uuid)?.replace(/^[0-]+$/, "") || undefined;
      const { length } = span.text;
      const base64 = take(HERE.base64);
      if (base64?.length === length) return base64;
      const id = upToNext(String.raw`[\w-]{${Math.max(4, length - 3)},${length + 3}}`, String.raw`(?![\w-])`);
      const isWord = id && (/^(?:undefined|null|unknown|error)$/i.test(id) || (length >= 20 && !looksRandom(id)));
      return isWord ? undefined : id;
    }
  }
}
