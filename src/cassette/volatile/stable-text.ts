import { applyEdits, spansOf } from "../../shared/edits.ts";
import { PLACEHOLDER_KEY, REDACTED } from "../../secrets/secrets.ts";
import type { Cassette } from "../types.ts";
import { isNow, readClock } from "./clock.ts";
import { type Declared, FREE_PORT, MOMENT } from "./spans.ts";
import { IdIndex } from "./id-index.ts";
import { withoutTimings } from "./timing-lines.ts";
import { TOKEN, variationOf } from "./tokens.ts";
import type { Volatile } from "./volatile.ts";

const TOKENS = new RegExp(TOKEN, "g");
const VOLATILE = "{{volatile}}";
/** Every `MOMENT` holds one of these, and most texts hold none. */
const MAY_HOLD_MOMENT = /\d[:/.-]\d|\d{4}|[a-y] {1,2}\d|\d(?:st|nd|rd|th)? [ADFJMNOS]/;

/** Makes a function that removes a run's secrets and volatile values from a text, so that every run gives the same. */
export function stableText(
  volatile: Volatile,
  cassette: Cassette | undefined,
  declared: Declared[],
): (text: string) => string {
  const ids = new IdIndex(cassette?.volatile.ids);
  const clock = readClock();
  const verdicts = new Map<string, boolean>();
  // A date that the recording holds, and that was not its own day, is a constant even on the day that it names.
  const isClock = (moment: string): boolean =>
    (cassette !== undefined && isNow(moment, cassette.clock)) ||
    (isNow(moment, clock) && !cassette?.text.includes(moment));
  const maskMoment = (moment: string): string => {
    if (!verdicts.has(moment)) verdicts.set(moment, isClock(moment));
    return verdicts.get(moment) ? "{{now}}" : moment;
  };

  return (original) => {
    let text = applyEdits(original, volatile.renamings.toRecorded(original));
    for (const { everywhere } of declared) text = text.replace(everywhere, (found) => found && VOLATILE);
    text = volatile.secrets.redact(volatile.known.hide(text)).replaceAll(PLACEHOLDER_KEY, REDACTED);
    text = withoutTimings(text).replace(FREE_PORT, "{{address}}");
    text = applyEdits(
      text,
      ids.find(text).map((span) => ({ ...span, text: `{{id:${ids.numbers.get(span.text)}}}` })),
    );
    return MAY_HOLD_MOMENT.test(text) ? text.replace(MOMENT, maskMoment) : text;
  };
}

/** The places of the ids and times in which two outputs of the same code differ. Nothing when more than that does. */
export function learnPlaces(first: string, second: string): number[] | undefined {
  const tokens = spansOf(first, TOKENS);
  const others = spansOf(second, TOKENS);
  const places = tokens.flatMap(({ text, start }, index) => {
    const other = others[index]?.text;
    return other && other !== text && variationOf(text, other, first.slice(Math.max(0, start - 40), start))
      ? [index]
      : [];
  });
  return maskPlaces(first, places) === maskPlaces(second, places) ? places : undefined;
}

export function maskPlaces(text: string, places: number[] | undefined): string {
  if (!places?.length) return text;
  const tokens = spansOf(text, TOKENS);
  const masked = places.flatMap((place) => tokens[place] ?? []).filter((token) => /\d|[\w-]{6}/.test(token.text));
  return applyEdits(
    text,
    masked.map((token) => ({ ...token, text: VOLATILE })),
  );
}
