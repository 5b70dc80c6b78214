import { applyEdits, withoutOverlaps } from "../shared/edits.ts";
import { mapStrings } from "../shared/json.ts";
import { findInBase64, isText } from "./base64.ts";
import { viewsOf } from "./escapes.ts";
import { type Found, type FoundSecret, type Origin, secretsOf } from "./found.ts";
import { findLabelled, findPersonal, findShaped } from "./scan.ts";
import { ValueIndex } from "./value-index.ts";
import { isOrdinaryKey, secretValues, type Variables } from "./variables.ts";
import { isOrdinary, isStockValue, PLACEHOLDER_KEY, SHORTEST_SECRET, shortestCut } from "./words.ts";

/** What reports and errors show of a secret. A format 1 cassette holds it in place of every secret. */
export const REDACTED = "[retread:redacted]";

const SHORTEST_INDEXED = 3;

export interface SecretsOptions {
  /** The patterns of the `redact` option. */
  personal?: (RegExp | string)[];
  /** Hears of each secret, and of each pattern. */
  onAdd?: (secret: string | RegExp) => void;
}

/** The values that one trial must keep out of every file. What one trial learns has no effect on another's result. */
export class Secrets {
  readonly #origins = new Map<string, Origin>();
  readonly #index = new ValueIndex();
  readonly #credentials = new Set<string>();
  readonly #personal: RegExp[] = [];
  readonly #onAdd: SecretsOptions["onAdd"];
  /** Whether JSON writes some secret differently. */
  #needsEscapes = false;

  /** Starts with the secrets in this process's environment. */
  constructor({ personal = [], onAdd }: SecretsOptions = {}) {
    this.#onAdd = onAdd;
    for (const pattern of personal) this.addPattern(new RegExp(pattern));
    this.addEnvironment();
  }

  /** How many values are searched for. */
  get size(): number {
    return this.#origins.size;
  }

  /** Two trials with the same signature search for the same values and patterns. */
  get signature(): string {
    return JSON.stringify([[...this.#origins], this.#personal.map(String)]);
  }

  has(value: string): boolean {
    return this.#origins.has(value);
  }

  add(value: string, origin: Origin = "credential"): void {
    if (this.#credentials.has(value) || !canBeSecret(value)) return;
    if (origin === "credential") {
      if (!this.#origins.has(value) && this.#isDerived(value)) return;
      this.#credentials.add(value);
      // An ordinary word in a key's variable is hidden where it is sent as one, and nowhere else.
      if (
        isOrdinary(value) &&
        Object.entries(process.env).some((each) => each[1] === value && isOrdinaryKey(each[0], value))
      )
        return;
    }
    if (origin === "personal") this.track(value, origin, Infinity);
    else if (value.length >= SHORTEST_SECRET) this.track(value, origin);
  }

  /** Also searches for what `other` has met in its traffic, as a case does for the login of a set-up. */
  adopt(other: Secrets): void {
    for (const [value, origin] of other.#origins) {
      if (other.#credentials.has(value)) this.add(value);
      else if (origin !== "personal" && !this.has(value)) this.track(value, origin);
    }
  }

  /** Makes each match of a pattern a secret. */
  addPattern({ source, flags }: RegExp): void {
    const pattern = new RegExp(source, `${flags.replace(/[gy]/g, "")}g`);
    if (this.#personal.some((each) => String(each) === String(pattern))) return;
    this.#personal.push(pattern);
    this.#needsEscapes = true;
    this.#onAdd?.(pattern);
  }

  /** Searches for a value however short or common it is. `cut` is the least of it that counts as the value cut short. */
  track(value: string, origin: Origin, cut = shortestCut(value)): void {
    if (value.length < SHORTEST_INDEXED || (this.#origins.has(value) && cut >= shortestCut(value))) return;
    if (!this.#origins.has(value)) this.#origins.set(value, origin);
    this.#index.add(value, this.#origins.get(value)!, cut);
    this.#needsEscapes ||= JSON.stringify(value).length > value.length + 2;
    this.#onAdd?.(value);
  }

  /** Adds the values of the secret variables that are set now. */
  addEnvironment(variables: Variables = process.env): void {
    for (const [, value] of secretValues(variables)) this.add(value, "variable");
  }

  /** Whether a value was sent or issued as a credential. One that is too short to search for is known only so. */
  isCredential(value: string): boolean {
    return this.#credentials.has(value);
  }

  /** The `redact` pattern that a value matches. */
  patternOf(value: string): RegExp | undefined {
    return this.#personal.find((pattern) => value.search(pattern) === 0);
  }

  /** Where `text` holds a secret, in any encoding: one of these values, or one that shows by its shape or its label. */
  find(text: string): Found[] {
    return this.#find(text, 0);
  }

  /** `find`, after which what was found is also known where nothing announces it. */
  learn(text: string): Found[] {
    const found = this.find(text);
    for (const { value, origin } of secretsOf(found)) if (!this.#origins.has(value)) this.add(value, origin);
    return found;
  }

  /** Whether any string of a JSON text may hold a secret. A `redact` pattern may need each string alone. */
  mayBeIn(json: string): boolean {
    return this.learn(json).length > 0 || this.#personal.length > 0;
  }

  /** Every text for people passes through here. */
  readonly redact = (text: string): string =>
    applyEdits(
      text,
      this.find(text).map(({ start, end }) => ({ start, end, text: REDACTED })),
    );

  /** `redact` for every string in a JSON value. */
  redactAll<T>(value: T): T {
    return this.mayBeIn(JSON.stringify(value)) ? mapStrings(value, this.redact) : value;
  }

  /** `depth` counts the layers of Base64 around the text. */
  #find(text: string, depth: number): Found[] {
    const hasValues = !this.#index.isEmpty || this.#personal.length > 0;
    const known: Found[][] = [];
    const guessed: FoundSecret[][] = [];
    const mayBePersonal = this.#personal.length > 0 && (depth === 0 || isText(text));
    for (const view of hasValues || text.includes("%") ? viewsOf(text, this.#needsEscapes) : [undefined]) {
      const seen = view?.text ?? text;
      const placed = (found: FoundSecret[]): FoundSecret[] =>
        !view || seen === text
          ? found
          : found.map((each) => {
              const [start, end] = [view.placeOf(each.start), view.placeOf(each.end)];
              return { ...each, start, end, isUrlEncoded: view.isUrlEncoded && text.slice(start, end).includes("%") };
            });
      known.push(placed(this.#index.find(seen)));
      if (depth === 0) guessed.push(placed([...findShaped(seen), ...findLabelled(seen)]));
      if (mayBePersonal) guessed.push(placed(findPersonal(seen, this.#personal)));
    }
    if (hasValues && depth < 2) known.push(findInBase64(text, (decoded) => this.#find(decoded, depth + 1)));
    return preferKnown(
      withoutOverlaps(known.flat()),
      guessed.flat().filter(({ value }) => canBeSecret(value)),
    );
  }

  /** A credential that is a known secret, encoded or with a little added, is compared as that secret. */
  #isDerived(value: string): boolean {
    return this.#find(value, 1).some((found) => {
      const length = found.end - found.start;
      if ("inside" in found) return secretsOf(found.inside).some(({ origin }) => origin !== "personal");
      return found.origin !== "personal" && (found.cut ? length === value.length : value.length - length < length / 2);
    });
  }
}

function canBeSecret(value: string): boolean {
  return !value.startsWith(PLACEHOLDER_KEY) && !value.includes("[retread:") && !isStockValue(value);
}

/** A label says only roughly where its value ends, so it gives way to a known secret that starts under it. */
function preferKnown(known: Found[], guessed: FoundSecret[]): Found[] {
  if (guessed.length === 0) return known;
  const sure = known.filter((each) => "inside" in each || (!each.cut && each.origin !== "personal"));
  let next = 0;
  const kept = guessed
    .sort((a, b) => a.start - b.start)
    .filter(({ start, end, origin }) => {
      while (next < sure.length && sure[next]!.end <= start) next++;
      return origin !== "label" || (sure[next]?.start ?? end) >= end;
    });
  return withoutOverlaps([...known, ...kept]);
}
