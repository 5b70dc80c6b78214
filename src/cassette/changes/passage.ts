import { secretMarker } from "../../secrets/stored-secrets.ts";
import { applyEdits, type Edit, occurrences, spansOf, withoutOverlaps } from "../../shared/edits.ts";
import type { Comparison } from "../volatile/comparison.ts";
import { MOMENT } from "../volatile/moment-text.ts";
import { FREE_PORT } from "../volatile/ports.ts";
import { VOLATILE } from "../volatile/stable-text.ts";
import { withoutTimings } from "../volatile/timing-lines.ts";
import { NUMBER } from "../volatile/tokens.ts";
import type { Volatile } from "../volatile/volatile.ts";

/** Before a line, a sentence, or a member of JSON. The white space goes with what follows, so an ending stays the same. */
const PIECE_START = /\r?\n|(?<=[.!?]) +(?![\d ])|, ?(?=")|(?<=[。！？])[^]/g;
const WORD = /\s+|[",()[\]]|[^\s",()[\]]+/g;
const NUMBERS = new RegExp(NUMBER, "g");
const PLACEHOLDER = /\{\{(?:retread|volatile):[^{}]+\}\}|\[retread:[^\]]+\]/g;

/** A text, or a part of one. */
export interface Passage {
  /** As it is stored or was sent. */
  raw: string;
  /** As a cassette would hold it, which is the same in every run. */
  form: string;
  /** The values in it that must not be cut, each with its form. */
  values: Edit[];
}

export function recordedPassage(stored: string, { declared }: Comparison): Passage {
  const raw = withoutTimings(stored);
  const patterns = [...declared.map(({ everywhere }) => everywhere), PLACEHOLDER];
  return passage(raw, withoutOverlaps(patterns.flatMap((pattern) => spansOf(raw, pattern))));
}

export function sentPassage(sent: string, { known, bindings, renamings }: Volatile, comparison: Comparison): Passage {
  const raw = withoutTimings(sent);
  const hidden = withoutOverlaps([
    ...bindings.redactions(raw),
    ...[...comparison.secrets.names].flatMap(([value, name]) => occurrences(raw, value, secretMarker(name))),
  ]);
  const made = [
    ...comparison.declared.flatMap(({ everywhere }) =>
      spansOf(raw, everywhere).map((span) => ({ ...span, text: VOLATILE })),
    ),
    ...known.find(raw),
    ...renamings.toRecorded(raw),
    ...[...comparison.pairs].flatMap(([recorded, current]) => occurrences(raw, current, recorded)),
  ];
  // A value that began inside or just before a secret would leave the rest of that secret showing.
  const apart = made.filter(({ start, end }) =>
    hidden.every(
      (secret) => end <= secret.start || start >= secret.end || (start <= secret.start && end >= secret.end),
    ),
  );
  return passage(raw, withoutOverlaps([...hidden, ...apart]));
}

/** The lines and sentences of a text. */
export function piecesOf(text: Passage): Passage[] {
  return cut(
    text,
    spansOf(text.raw, PIECE_START).map(({ start }) => start),
  );
}

/** The words of a piece, and what is between them. A value that may differ from run to run is a word of its own. */
export function wordsOfPiece({ raw, form, values: own }: Passage): Passage[] {
  const durations = spansOf(raw, NUMBERS).filter(({ text }) => text.includes(" "));
  const others = [...durations, ...spansOf(raw, FREE_PORT), ...spansOf(raw, MOMENT)].filter(({ start, end }) =>
    own.every((value) => end <= value.start || start >= value.end),
  );
  const values = withoutOverlaps([...own, ...others]);
  const places = [...spansOf(raw, WORD), ...values].flatMap(({ start, end }) => [start, end]);
  return cut(
    { raw, form, values },
    places.sort((a, b) => a - b),
  );
}

function passage(raw: string, values: Edit[]): Passage {
  return { raw, form: applyEdits(raw, values), values };
}

/** Cuts at each of `places`, which are in order, unless it is inside a value. */
function cut({ raw, values }: Passage, places: number[]): Passage[] {
  const parts: Passage[] = [];
  let [from, first, next] = [0, 0, 0];
  for (const place of [...places, raw.length]) {
    while (next < values.length && values[next]!.end <= place) next++;
    if (place <= from || (values[next]?.start ?? Infinity) < place) continue;
    const own = values
      .slice(first, next)
      .map(({ start, end, text }) => ({ start: start - from, end: end - from, text }));
    parts.push(passage(raw.slice(from, place), own));
    [from, first] = [place, next];
  }
  return parts;
}
