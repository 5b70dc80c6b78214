import { CaseClock } from "../../clock/case-clock.ts";
import { decodeBase64, readBase64 } from "../../secrets/base64.ts";
import { Bindings } from "../../secrets/bindings.ts";
import { type Place, readSecret, SentText } from "../../secrets/read-secret.ts";
import type { Marker } from "../../secrets/stored-secrets.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { applyEdits, type Edit, spansOf } from "../../shared/edits.ts";
import type { Cassette } from "../types.ts";
import type { Comparison } from "./comparison.ts";
import { IdIndex } from "./id-index.ts";
import { hasShapeOf } from "./id-shape.ts";
import { type KnownValues, OPENING } from "./known-values.ts";
import { Moments } from "./moments.ts";
import { CHANGING, portOf, PortOrigins } from "./ports.ts";
import { Renamings } from "./renamings.ts";
import { fill, findVolatileSpans, mask, unmask, type VolatileSpan } from "./spans.ts";
import { withoutTimings } from "./timing-lines.ts";
import { isDuration, isMoment, TOKEN, variationOf } from "./tokens.ts";
import { type ChangedToken, pastMoments, pastTokens } from "./walk-text.ts";

const TOKENS = new RegExp(TOKEN, "g");

/** A recorded text and this run's where they first differ, with the volatile values before that place set aside. */
export interface Mismatch {
  recorded: string;
  current: string;
}

/** What differs between this run and any other. */
export interface RunSpecifics {
  known: KnownValues;
  secrets: Secrets;
  bindings?: Bindings;
  clock?: CaseClock;
  ports?: PortOrigins;
}

/** Compares recorded texts with this run's, allowing for the volatile values that are known and for nothing else. */
export class Volatile {
  readonly known: KnownValues;
  readonly secrets: Secrets;
  readonly bindings: Bindings;
  readonly clock: CaseClock;
  readonly ports: PortOrigins;
  readonly moments: Moments;
  readonly ids: IdIndex;
  readonly renamings: Renamings;
  /** The request headers that differ from run to run. */
  readonly noisyHeaders: Set<string>;
  /** What else this run has found to vary, beside ids and masks. */
  readonly learned = { ports: new Set<number>(), unpinned: false };
  readonly cassette: Cassette | undefined;
  /** Texts that were sent as recorded and hold nothing volatile, such as a system prompt that sub-agents share. */
  readonly #constants = new Set<string>();
  readonly #masks = new Map<string, string>();

  constructor(
    {
      known,
      secrets,
      bindings = new Bindings(secrets),
      clock = new CaseClock(),
      ports = new PortOrigins(),
    }: RunSpecifics,
    cassette?: Cassette,
  ) {
    this.known = known;
    this.secrets = secrets;
    this.bindings = bindings;
    this.clock = clock;
    this.ports = ports;
    this.cassette = cassette;
    this.moments = new Moments(cassette, clock);
    this.ids = new IdIndex(cassette?.volatile.ids);
    this.noisyHeaders = new Set(cassette?.volatile.headers);
    this.renamings = new Renamings(cassette?.text ?? "");
  }

  /** Nothing when the texts match. `label` names the field. */
  compare(stored: string, sent: string, comparison: Comparison, label = ""): Mismatch | undefined {
    const mismatch = this.#compare(stored, sent, comparison, label);
    if (!stored.includes(OPENING)) return mismatch;
    if (!mismatch) comparison.onAccept.push(() => this.known.noteSent(stored));
    const moved = mismatch ? this.known.withCurrentFolders(sent) : sent;
    return moved === sent ? mismatch : this.#compare(stored, moved, comparison, label);
  }

  accept(comparison: Comparison): void {
    comparison.pairs.forEach((current, recorded) => this.renamings.add(recorded, current));
    comparison.secrets.names.forEach((name, value) => this.bindings.bind(name, value));
    comparison.learnedIds.forEach((id) => this.ids.add(id));
    comparison.onAccept.forEach((work) => work());
  }

  get hasLearnedMasks(): boolean {
    return this.#masks.size > 0;
  }

  /** A recorded text with the masks that this run has learned for it. */
  masked(stored: string, label: string): string {
    return (this.#masks.size > 0 && this.#masks.get(maskKey(stored, label))) || stored;
  }

  /** Whether this run made the port of `current` as the recording made that of `recorded`. */
  isSamePort(recorded: string, current: string): boolean {
    if (recorded === current) return true;
    if (recorded.replace(/\d+$/, "") !== current.replace(/\d+$/, "")) return false;
    const origins = this.ports.of(current);
    // Format 1 does not say where its ports came from, and a log cannot.
    const recordedOrigins = this.cassette?.volatile.ports;
    if (!recordedOrigins) return origins.length > 0 || this.clock.hasMetOtherClock;
    return (recordedOrigins[portOf(recorded)] ?? []).some((origin) => origin === CHANGING || origins.includes(origin));
  }

  #compare(stored: string, sent: string, comparison: Comparison, label: string): Mismatch | undefined {
    const expanded = this.known.expand(this.masked(stored, label));
    const isEqual = expanded === sent;
    if (isEqual && (this.ids.numbers.size === 0 || this.#constants.has(sent))) return undefined;

    // Format 1 masked the times that changed. They are compared like any other.
    const recorded = withoutTimings(this.cassette?.format === 1 ? unmask(expanded, isMoment) : expanded);
    const current = withoutTimings(sent);
    const zone = !isEqual && this.moments.mayBeUnpinned ? this.cassette?.clock.timeZone : undefined;
    const spans = findVolatileSpans(recorded, comparison.declared, this.ids, {
      format: this.cassette?.format,
      timeZone: zone,
    });
    if (isEqual && spans.length === 0) this.#constants.add(sent);
    const fillings = new SentText(current, this.bindings);
    const masks: Edit[] = [];
    let from = 0;
    let position = 0;
    const mismatch = (): Mismatch => ({ recorded: current.slice(0, position) + recorded.slice(from), current });

    for (let index = 0; index <= spans.length; index++) {
      const span = spans[index];
      const literal = recorded.slice(from, span?.start);
      if (current.slice(position, span ? position + literal.length : undefined) === literal) position += literal.length;
      else {
        const walk = { literal, current, position };
        const isWhole = (end: number | undefined): boolean =>
          end !== undefined && (span !== undefined || end === current.length);
        const learn = (token: ChangedToken): boolean => {
          const before =
            from + token.start === 0 ? label : current.slice(Math.max(0, token.position - 40), token.position);
          return this.#learn({ ...token, start: from + token.start }, before, masks, comparison);
        };
        let end = this.moments.mayDiffer ? pastMoments(walk, (then, now) => this.moments.allows(then, now)) : undefined;
        if (!isWhole(end) && comparison.learn) end = pastTokens(walk, learn);
        if (!isWhole(end)) return mismatch();
        position = end!;
      }
      if (!span) break;
      from = span.start;
      const next = recorded.slice(span.end, Math.min(span.end + 12, spans[index + 1]?.start ?? Infinity));
      // What follows the span tells where it ends, as far as that text cannot itself differ.
      const fixed = comparison.learn ? next.slice(0, 1) : next.replace(/(?<=.)(?:\d|\b[A-Z]).*/s, "");
      const filling = this.#fill(
        span,
        fillings,
        position,
        span.marker ? next.replace(/(?<=.)(?:\d|\b[A-Z]).*/s, "") : fixed,
        comparison,
      );
      if (filling === undefined) return mismatch();
      from = span.end;
      position += filling.length;
    }
    if (masks.length > 0) {
      const withMasks = (): string => this.known.hide(applyEdits(recorded, masks), { inRequest: true });
      comparison.onAccept.push(() => this.#masks.set(maskKey(stored, label), withMasks()));
    }
    return undefined;
  }

  #fill(
    span: VolatileSpan,
    sent: SentText,
    position: number,
    next: string,
    comparison: Comparison,
  ): string | undefined {
    const { kind, text } = span;
    const end = span.marker && this.#pastSecret(span.marker, { sent, position, next }, comparison);
    if (end !== undefined) return sent.text.slice(position, end);
    const paired = kind === "id" && (this.renamings.pairs.get(text) ?? comparison.pairs.get(text));
    if (paired) return sent.text.startsWith(paired, position) ? paired : undefined;
    const filling = fill(span, sent, position, next);
    if (filling === undefined) return undefined;
    let fits = true;
    if (kind === "id") {
      const samples = [text, this.cassette?.volatile.samples[text] ?? []].flat();
      fits = hasShapeOf(filling, samples) && this.#pairFresh(text, filling, comparison);
    } else if (kind === "port") {
      fits =
        (this.isSamePort(text, filling) || this.#learnPort(text, comparison)) && this.#pair(text, filling, comparison);
    } else if (kind === "declared") fits = this.#pairIdsWithin(span, filling, comparison);
    return fits ? filling : undefined;
  }

  /** Where a marker's secret ends in this run's text, if it is there. Base64 is compared by what it decodes to. */
  #pastSecret(marker: Marker, place: Place, comparison: Comparison): number | undefined {
    if (marker.kind === "secret") return readSecret(marker, place, comparison.secrets);
    const { sent, position, next } = place;
    let run = readBase64(sent.text, position);
    // What follows may be of the same alphabet, as the rest of a path is. Only its start need be as recorded.
    let end = -1;
    for (let length = next.length; length > 0 && end <= position; length--)
      end = sent.text.lastIndexOf(next.slice(0, length), run.end);
    if (end > position && end < run.end) run = readBase64(sent.text.slice(0, end), position);
    return this.compare(decodeBase64(marker.content), decodeBase64(run.digits), comparison) ? undefined : run.end;
  }

  #learnPort(address: string, comparison: Comparison): boolean {
    if (!comparison.learn) return false;
    comparison.learned++;
    comparison.onAccept.push(() => this.learned.ports.add(portOf(address)));
    return true;
  }

  /** Whether a token that differs is an id, a duration, or a time from a clock that cannot be pinned. */
  #learn({ recorded, current, start }: ChangedToken, before: string, masks: Edit[], comparison: Comparison): boolean {
    comparison.learned++;
    const variation = variationOf(recorded, current, before);
    if (variation?.kind === "id") {
      comparison.learnedIds.push(variation.recorded);
      return this.#pairFresh(variation.recorded, variation.current, comparison);
    }
    if (variation?.kind === "moment") {
      if (comparison.learn === "ids") return this.moments.isNow(current);
      if (this.moments.allows(recorded, current)) return true;
      comparison.onAccept.push(() => (this.learned.unpinned = true));
      return this.moments.allows(recorded, current, true);
    }
    if (!variation || (comparison.learn === "ids" && !isDuration(current, before))) return false;
    const value = recorded.slice(variation.start, variation.end);
    masks.push({ start: start + variation.start, end: start + variation.end, text: mask(value) });
    return true;
  }

  /** A declared match is masked as a whole, but the ids in it are renamed, since a reply may repeat them. */
  #pairIdsWithin({ text: recorded, pattern }: VolatileSpan, current: string, comparison: Comparison): boolean {
    const [named, now] = [recorded, current].map(
      (text) => Object.assign(pattern!, { lastIndex: 0 }).exec(text)?.groups,
    );
    if (named && now)
      return Object.entries(named).every(([name, id]) => !id || !now[name] || this.#pair(id, now[name], comparison));

    const tokens = spansOf(current, TOKENS);
    const recordedTokens = spansOf(recorded, TOKENS);
    if (tokens.length !== recordedTokens.length) return true;
    return recordedTokens.every(({ text }, index) => {
      const other = tokens[index]!.text;
      const variation = text === other ? undefined : variationOf(text, other, "id ");
      if (variation?.kind !== "id" || /^[A-Z]?[a-z]+$/.test(text)) return true;
      return this.#pair(variation.recorded, variation.current, comparison);
    });
  }

  #pairFresh(recorded: string, current: string, comparison: Comparison): boolean {
    return (recorded === current || this.renamings.isFresh(current)) && this.#pair(recorded, current, comparison);
  }

  #pair(recorded: string, current: string, comparison: Comparison): boolean {
    if (!this.renamings.allows(recorded, current, comparison.pairs)) return false;
    comparison.pairs.set(recorded, current);
    return true;
  }
}

/** A bare number is volatile only under the name that it was learned with. */
function maskKey(stored: string, label: string): string {
  return /^[\d.e-]+$/.test(stored) ? `${label}\0${stored}` : stored;
}
