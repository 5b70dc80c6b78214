import { applyEdits, type Edit, spansOf } from "../edits.ts";
import type { Cassette } from "../types.ts";
import { type Clock, isNow, readClock } from "./clock.ts";
import { type Declared, declare, fill, findHoles, type Hole, mask, type Sent } from "./holes.ts";
import { IdIndex } from "./id-index.ts";
import type { KnownValues } from "./known-values.ts";
import { Renamings } from "./renamings.ts";
import { withoutTimings } from "./timing-lines.ts";
import { IS_DATE, IS_EPOCH, isDuration, TOKEN, variationOf } from "./tokens.ts";

const TOKENS = new RegExp(TOKEN, "g");
const TOKEN_HERE = new RegExp(TOKEN, "y");

/** One comparison of a recorded request with this run's. What it proposes counts only once it is accepted. */
export class Attempt {
  /** `all` in the check replay. `ids` for a log, which has no second run to show which dates are volatile. */
  readonly learn: "all" | "ids" | undefined;
  readonly pairs = new Map<string, string>();
  readonly learnedIds: string[] = [];
  /** Writes the learned masks into the recording. */
  readonly updates: (() => void)[] = [];
  /** How many tokens had to be learned. */
  learned = 0;

  constructor(learn?: "all" | "ids") {
    this.learn = learn;
  }
}

/** Where a recorded text and this run's part ways, with the volatile values before that place set aside. */
export interface Parting {
  recorded: string;
  current: string;
}

/** Compares recorded texts with this run's, allowing for the volatile values that are known and for nothing else. */
export class Volatile {
  readonly known: KnownValues;
  readonly declared: Declared[];
  readonly ids: IdIndex;
  readonly renamings: Renamings;
  readonly #clock: Clock | undefined;
  /** Texts that were sent as recorded and hold nothing volatile, such as a system prompt that sub-agents share. */
  readonly #constants = new Set<string>();

  constructor(known: KnownValues, patterns: (RegExp | string)[], cassette?: Cassette) {
    this.known = known;
    this.declared = patterns.map(declare);
    this.ids = new IdIndex(cassette?.volatile.ids);
    this.renamings = new Renamings(cassette?.text ?? "");
    this.#clock = cassette?.clock;
  }

  /** Nothing when the texts match. `label` names the field, and `update` replaces the recorded text. */
  compare(
    stored: string,
    sent: string,
    attempt: Attempt,
    label = "",
    update?: (text: string) => void,
  ): Parting | undefined {
    const expanded = this.known.expand(stored);
    const holdsIds = this.ids.numbers.size > 0;
    if (expanded === sent && (!holdsIds || this.#constants.has(sent))) return undefined;

    const recorded = withoutTimings(expanded);
    const current = withoutTimings(sent);
    const holes = findHoles(recorded, this.declared, this.ids, expanded === sent ? undefined : this.#clock);
    if (expanded === sent && holes.length === 0) this.#constants.add(sent);
    const fillings: Sent = { text: current };
    const masks: Edit[] = [];
    let from = 0;
    let position = 0;
    const parting = (): Parting => ({ recorded: current.slice(0, position) + recorded.slice(from), current });

    for (let index = 0; index <= holes.length; index++) {
      const hole = holes[index];
      const literal = recorded.slice(from, hole?.start);
      if (current.slice(position, hole ? position + literal.length : undefined) === literal) position += literal.length;
      else {
        const end = attempt.learn && this.#learn({ literal, from, current, position, label, masks }, attempt);
        if (end === undefined || (!hole && end !== current.length)) return parting();
        position = end;
      }
      if (!hole) break;
      from = hole.start;
      const next = recorded.slice(hole.end, Math.min(hole.end + 12, holes[index + 1]?.start ?? Infinity));
      const filling = this.#fill(hole, fillings, position, attempt.learn ? next.slice(0, 1) : next, attempt);
      if (filling === undefined) return parting();
      from = hole.end;
      position += filling.length;
    }
    if (masks.length > 0 && update) attempt.updates.push(() => update(this.known.hide(applyEdits(recorded, masks))));
    return undefined;
  }

  accept(attempt: Attempt): void {
    for (const [recorded, current] of attempt.pairs) this.renamings.add(recorded, current);
    for (const id of attempt.learnedIds) this.ids.add(id);
    for (const update of attempt.updates) update();
  }

  #fill(hole: Hole, sent: Sent, position: number, next: string, attempt: Attempt): string | undefined {
    const paired = hole.kind === "id" && (this.renamings.pairs.get(hole.text) ?? attempt.pairs.get(hole.text));
    if (paired) return sent.text.startsWith(paired, position) ? paired : undefined;
    const filling = fill(hole, sent, position, next);
    if (filling === undefined) return undefined;
    if (hole.kind === "id") return this.#pairFresh(hole.text, filling, attempt) ? filling : undefined;
    if (hole.kind === "port") return this.#pair(hole.text, filling, attempt) ? filling : undefined;
    if (hole.kind === "declared" && !this.#pairIdsWithin(hole, filling, attempt)) return undefined;
    return filling;
  }

  /** A declared match is masked as a whole, but the ids in it are renamed, since a reply may repeat them. */
  #pairIdsWithin({ text: recorded, pattern }: Hole, current: string, attempt: Attempt): boolean {
    const [named, now] = [recorded, current].map(
      (text) => Object.assign(pattern!, { lastIndex: 0 }).exec(text)?.groups,
    );
    if (named && now)
      return Object.entries(named).every(([name, id]) => !id || !now[name] || this.#pair(id, now[name], attempt));

    const tokens = spansOf(current, TOKENS);
    const recordedTokens = spansOf(recorded, TOKENS);
    if (tokens.length !== recordedTokens.length) return true;
    return recordedTokens.every(({ text }, index) => {
      const other = tokens[index]!.text;
      const variation = text === other ? undefined : variationOf(text, other, "id ");
      if (variation?.kind !== "id" || /^[A-Z]?[a-z]+$/.test(text)) return true;
      return this.#pair(variation.recorded, variation.current, attempt);
    });
  }

  #pairFresh(recorded: string, current: string, attempt: Attempt): boolean {
    return (recorded === current || this.renamings.isFresh(current)) && this.#pair(recorded, current, attempt);
  }

  #pair(recorded: string, current: string, attempt: Attempt): boolean {
    if (!this.renamings.allows(recorded, current, attempt.pairs)) return false;
    attempt.pairs.set(recorded, current);
    return true;
  }

  /** Walks a literal token by token, and gives the place where it ends in `current` if only ids and times differ. */
  #learn(
    walk: { literal: string; from: number; current: string; position: number; label: string; masks: Edit[] },
    attempt: Attempt,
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
      // A token such as `order-` is cut short by the hole that follows it.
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
        if (!this.#pairFresh(variation.recorded, variation.current, attempt)) return undefined;
        attempt.learnedIds.push(variation.recorded);
      } else {
        const isMoment = IS_DATE.test(other) || IS_EPOCH.test(other);
        if (attempt.learn === "ids" && !(isMoment ? isNow(other, readClock()) : isDuration(other, before)))
          return undefined;
        const start = from + token.start + variation.start;
        const value = token.text.slice(variation.start, variation.end);
        masks.push({ start, end: start + value.length, text: mask(value) });
      }
      attempt.learned++;
      position += other.length;
    }
    return current.startsWith(literal.slice(done), position) ? position + literal.length - done : undefined;
  }
}
