import { machinePlace } from "../../clock/machine.ts";
import type { SentText } from "../../secrets/read-secret.ts";
import { REDACTED } from "../../secrets/secrets.ts";
import { type Marker, markersIn } from "../../secrets/stored-secrets.ts";
import { type Edit, occurrences, spansOf, withoutOverlaps } from "../../shared/edits.ts";
import { escapeRegExp } from "../../shared/text.ts";
import type { IdIndex } from "./id-index.ts";
import { FREE_PORT } from "./ports.ts";
import { BASE64, IS_UUID, NUMBER, UUID } from "./tokens.ts";

/** A span of a recorded text where this run's text may differ. */
export interface VolatileSpan extends Edit {
  kind: "secret" | "redacted" | "masked" | "zone" | "id" | "port" | "declared";
  /** For a declared span: its pattern, sticky. */
  pattern?: RegExp;
  /** For a secret's span. */
  marker?: Marker;
}

/** A declared pattern, ready to search a text and to match at one place. */
export interface Declared {
  everywhere: RegExp;
  here: RegExp;
}

const MASKED = /\{\{volatile:[^{}]{1,100}\}\}/g;
const HERE = {
  number: new RegExp(NUMBER, "y"),
  bareNumber: /\d+(?:\.\d+)?(?:e-\d+)?/y,
  uuid: new RegExp(UUID, "y"),
  port: new RegExp(FREE_PORT.source, "y"),
  base64: new RegExp(BASE64, "y"),
};

/** How a cassette marks a duration or a count that the check replay saw change. */
export function mask(value: string): string {
  return `{{volatile:${value}}}`;
}

/** `text` with its masked values as they were recorded: all of them, or those that `only` picks. */
export function unmask(text: string, only: (value: string) => boolean = () => true): string {
  return text.replace(MASKED, (marker) => {
    const value = marker.slice("{{volatile:".length, -2);
    return only(value) ? value : marker;
  });
}

export function declare(pattern: RegExp | string): Declared {
  const flags = typeof pattern === "string" ? "" : pattern.flags.replace(/[gy]/g, "");
  return { everywhere: new RegExp(pattern, `${flags}g`), here: new RegExp(pattern, `${flags}y`) };
}

/** `timeZone` is the recording's, and is given only where code that no pinned clock reaches may have named it. */
export function findVolatileSpans(
  text: string,
  declared: Declared[],
  ids: IdIndex,
  { format, timeZone }: { format?: number; timeZone?: string },
): VolatileSpan[] {
  const of = (kind: VolatileSpan["kind"], spans: Edit[], pattern?: RegExp): VolatileSpan[] =>
    spans.map((span) => ({ ...span, kind, pattern }));
  return withoutOverlaps([
    ...declared.flatMap(({ everywhere, here }) => of("declared", spansOf(text, everywhere), here)),
    ...markersIn(text).map((marker): VolatileSpan => ({ ...marker, kind: "secret", marker })),
    ...(format === 1 ? of("redacted", occurrences(text, REDACTED, REDACTED)) : []),
    ...of("masked", spansOf(text, MASKED)),
    ...of("id", ids.find(text)),
    ...of("port", spansOf(text, FREE_PORT)),
    ...(timeZone ? of("zone", spansOf(text, zonePattern(timeZone, "g"))) : []),
  ]);
}

/** ICU and the system name UTC differently. A `UTC` after a time is part of that time. */
function zonePattern(timeZone: string, flags: string): RegExp {
  return new RegExp(
    String.raw`\b(?:${timeZone === "UTC" ? String.raw`(?<!\d )(?:Etc/)?UTC` : escapeRegExp(timeZone)})\b`,
    flags,
  );
}

/** The text that stands at `position` of this run's text in place of `span`. `next` is what follows the span. */
export function fill(span: VolatileSpan, sent: SentText, position: number, next: string): string | undefined {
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
      return take(zonePattern(machinePlace().timeZone, "y")) ?? asRecorded;
    case "masked":
      return asRecorded ?? take(/\d$/.test(unmask(span.text)) ? HERE.bareNumber : HERE.number);
    case "secret":
      // The harness may have read a cassette.
      return asRecorded;
    case "redacted": {
      // Format 1 does not say which secret it was, and a replay may have none, so any one word will do.
      const secret = sent.secretAt(position);
      return asRecorded ?? (secret ? current.slice(position, secret.end) : sent.wordAt(position, next));
    }
    case "id": {
      if (IS_UUID.test(span.text)) return take(HERE.uuid);
      const { length } = span.text;
      const base64 = take(HERE.base64);
      if (base64?.length === length) return base64;
      return upToNext(String.raw`[\w-]{${Math.max(4, length - 3)},${length + 3}}`, String.raw`(?![\w-])`);
    }
  }
}
