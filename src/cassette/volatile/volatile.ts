import { applyEdits, type Edit, spansOf } from "../../shared/edits.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import type { Cassette } from "../types.ts";
import { type Clock, isNow, readClock } from "./clock.ts";
import { type Declared, fill, findVolatileSpans, type VolatileSpan, mask, type Sent } from "./spans.ts";
import { IdIndex } from "./id-index.ts";
import type { KnownValues } from "./known-values.ts";
import { Renamings } from "./renamings.ts";
import { withoutTimings } from "./timing-lines.ts";
import { IS_DATE, IS_EPOCH, isDuration, TOKEN, variationOf } from "./tokens.ts";

const TOKENS = new RegExp(TOKEN, "g");
const TOKEN_HERE = new RegExp(TOKEN, "y");

/** One comparison of a recorded request with this run's. What it proposes counts only once it is accepted. */
export class Comparison {
  /** The caller's `volatile` patterns. */
  readonly declared: Declared[];
  /** `all` in the check replay. `ids` for a log, which has no second run to show which dates are volatile. */
  readonly learn: "all" | "ids" | undefined;
  readonly pairs = new Map<string, string>();
  readonly learnedIds: string[] = [];
  /** Run when the comparison is accepted. */
  readonly onAccept: (() => void)[] = [];
  /** How many tokens had to be learned. */
  learned = 0;

  constructor(declared: Declared[], learn?: "all" | "ids") {
    this.declared = declared;
    this.learn = learn;
  }
}

/** A recorded text and this run's where they first differ, with the volatile values before that place set aside. */
export interface Mismatch {
  recorded: string;
  current: string;
}

/** Compares recorded texts with this run's, allowing for the volatile values that are known and for nothing else. */
export class Volatile {
  readonly known: KnownValues;
  readonly secrets: Secrets;
  readonly ids: IdIndex;
  readonly renamings: Renamings;
  readonly #clock: Clock | undefined;
  /** Texts that were sent as recorded and hold nothing volatile, such as a system prompt that sub-agents share. */
  readonly #constants = new Set<string>();
  readonly #masks = new Map<string, string>();

  constructor(known: KnownValues, secrets: Secrets, cassette?: Cassette) {
    this.known = known;
    this.secrets = secrets;
    this.ids = new IdIndex(cassette?.volatile.ids);
    this.renamings = new Renamings(cassette?.text ?? "");
    this.#clock = cassette?.clock;
  }

  /** Nothing when the texts match. `label` names the field. */
  compare(stored: string, sent: string, comparison: Comparison, label = ""): Mismatch | undefined {
    const expanded = this.known.expand(this.masked(stored, label));
    const holdsIds = this.ids.numbers.size > 0;
    if (expanded === sent && (!holdsIds || this.#constants.has(sent))) return undefined;

    const recorded = withoutTimings(expanded);
    const current = withoutTimings(sent);
    const spans = findVolatileSpans(
      recorded,
      comparison.declared,
      this.ids,
      expanded === sent ? undefined : this.#clock,
    );
    if (expanded === sent && spans.length === 0) this.#constants.add(sent);
    const fillings: Sent = { text: current, secrets: this.secrets };
    const masks: Edit[] = [];
    let from = 0;
    let position = 0;
    const mismatch = (): Mismatch => ({ recorded: current.slice(0, position) + recorded.slice(from), current });

    for (let index = 0; index <= spans.length; index++) {
      const span = spans[index];
      const literal = recorded.slice(from, span?.start);
      if (current.slice(position, span ? position + literal.length : undefined) === literal) position += literal.length;
      else {
        const end = comparison.learn && this.#learn({ literal, from, current, position, label, masks }, comparison);
        if (end === undefined || (!span && end !== current.length)) return mismatch();
        position = end;
      }
      if (!span) break;
      from = span.start;
      const next = recorded.slice(span.end, Math.min(span.end + 12, spans[index + 1]?.start ?? Infinity));
      const filling = this.#fill(span, fillings, position, comparison.learn ? next.slice(0, 1) : next, comparison);
      if (filling === undefined) return mismatch();
      from = span.end;
      position += filling.length;
    }
    if (masks.length > 0) {
      comparison.onAccept.push(() =>
        this.#masks.set(maskKey(stored, label), this.known.hide(applyEdits(recorded, masks))),
      );
    }
    return undefined;
  }

  get hasLearnedMasks(): boolean {
    return this.#masks.size > 0;
  }

  /** A recorded text with the masks that this run has learned for it. */
  masked(stored: string, label: string): string {
    return (this.#masks.size > 0 && this.#masks.get(maskKey(stored, label))) || stored;
  }

  accept(comparison: Comparison): void {
    for (const [recorded, current] of comparison.pairs) this.renamings.add(recorded, current);
    for (const id of comparison.learnedIds) this.ids.add(id);
    for (const work of comparison.onAccept) work();
  }

  #fill(span: VolatileSpan, sent: Sent, position: number, next: string, comparison: Comparison): string | undefined {
    const paired = span.kind === "id" && (this.renamings.pairs.get(span.text) ?? comparison.pairs.get(span.text));
    if (paired) return sent.text.startsWith(paired, position) ? paired : undefined;
    const filling = fill(span, sent, position, next);
    if (filling === undefined) return undefined;
    if (span.kind === "id") return this.#pairFresh(span.text, filling, comparison) ? filling : undefined;
    if (span.kind === "port") return this.#pair(span.text, filling, comparison) ? filling : undefined;
    if (span.kind === "declared" && !this.#pairIdsWithin(span, filling, comparison)) return undefined;
    return filling;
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

  /** Walks a literal token by token, and gives the place where it ends in `current` if only ids and times differ. */
  #learn(
    walk: { literal: string; from: number; current: string; position: number; label: string; masks: Edit[] },
    comparison: Comparison,
  ): number | undefined {
    const { literal, from, current, label, masks } = walk;
    let { position } = walk;
    let done = 0;
    for (const token of spansOf(literal, TOKENS)) {
      if (!current.startsWith(literal.slice(done, token.start), position)) return undefined;
      position += token.start - done;
      done = token.end;
      TOKEN_HERE.lastIndex = position;
      const other = TOKEN_HERE.exec(current)?.[0] ?? "";
      // A token such as `order-` is cut short by the span that follows it.
      if (
        other === token.text ||
        (done === literal.length && /[-_]$/.test(token.text) && other.startsWith(token.text))
      ) {
        position += token.text.length;
        continue;
      }
      const before = from + token.start === 0 ? label : current.slice(Math.max(0, position - 40), position);
      const variation = variationOf(token.text, other, before);
      if (!variation) return undefined;
      if (variation.kind === "id") {
        if (!this.#pairFresh(variation.recorded, variation.current, comparison)) return undefined;
        comparison.learnedIds.push(variation.recorded);
      } else {
        const isMoment = IS_DATE.test(other) || IS_EPOCH.test(other);
        if (comparison.learn === "ids" && !(isMoment ? isNow(other, readClock()) : isDuration(other, before)))
          return undefined;
        const start = from + token.start + variation.start;
        const value = token.text.slice(variation.start, variation.end);
        masks.push({ start, end: start + value.length, text: mask(value) });
      }
      comparison.learned++;
      position += other.length;
    }
    return current.startsWith(literal.slice(done), position) ? position + literal.length - done : undefined;
  }
}

/** A bare number is volatile only under the name that it was learned with. */
function maskKey(stored: string, label: string): string {
  return /^[\d.e-]+$/.test(stored) ? `${label}\0${stored}` : stored;
}
