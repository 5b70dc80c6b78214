import { applyEdits, type Edit, occurrences, withoutOverlaps } from "../shared/edits.ts";
import { mapStrings } from "../shared/json.ts";
import { findKeyShapes } from "./key-shapes.ts";
import { secretValues } from "./variables.ts";

/** Unlike a plain `[REDACTED]`, no harness writes this itself, so matching may treat it as "any secret". */
export const REDACTED = "[retread:redacted]";
/** What stands in for a missing API key. It is no secret. */
export const PLACEHOLDER_KEY = "retread-placeholder-key";

/** Shorter values, such as the `test` given to a local server, would turn up in ordinary text. */
const SHORTEST_SECRET = 8;
/** So would these, which test databases and local model servers are given, or which only set a switch. */
const STOCK_VALUE =
  /^(?:undefined|postgres|password|changeme|minioadmin|placeholder|not[-_]needed|lm-studio|anything|scripted|required|optional|disabled|production|development)$/i;

/** The values that one trial must keep out of every file. What one trial learns has no effect on another's result. */
export class Secrets {
  readonly #values = new Set<string>();
  readonly #onAdd: ((value: string) => void) | undefined;

  /** Starts with the secrets in this process's environment. `onAdd` hears of each secret. */
  constructor(onAdd?: (value: string) => void) {
    this.#onAdd = onAdd;
    this.addEnvironment();
  }

  add(value: string): void {
    if (value.length < SHORTEST_SECRET || this.#values.has(value) || value === PLACEHOLDER_KEY) return;
    if (value.includes(REDACTED) || STOCK_VALUE.test(value)) return;
    this.#values.add(value).add(JSON.stringify(value).slice(1, -1));
    this.#values.add(new URLSearchParams({ v: value }).toString().slice(2));
    this.#values.add(value.replace(/[ -~]+/g, encodeURIComponent));
    this.#onAdd?.(value);
  }

  /** Adds the values of the secret variables that are set now. */
  addEnvironment(env: Record<string, string | undefined> = process.env): void {
    for (const value of secretValues(env)) this.add(value);
  }

  /** Where `text` holds one of these secrets, or something in the shape of a well-known key. */
  find(text: string): Edit[] {
    let edits = findKeyShapes(text).map((span) => ({ ...span, text: REDACTED }));
    for (const secret of this.#values)
      if (text.includes(secret)) edits = edits.concat(occurrences(text, secret, REDACTED));
    if (text.includes("…")) edits = edits.concat(this.#findCut(text));
    return edits.length > 1 ? withoutOverlaps(edits) : edits;
  }

  /** Every writer's text passes through here. */
  readonly redact = (text: string): string => applyEdits(text, this.find(text));

  /** `redact` for every string in a JSON value. */
  redactAll<T>(value: T): T {
    return this.find(JSON.stringify(value)).length > 0 ? mapStrings(value, this.redact) : value;
  }

  /** Assertion libraries cut a long value with an ellipsis, which may leave most of a secret. */
  #findCut(text: string): Edit[] {
    return occurrences(text, "…", "").flatMap(({ start: end }) =>
      [...this.#values].flatMap((secret) => {
        const from = Math.max(0, end - secret.length);
        const start = from + text.slice(from, end).lastIndexOf(secret.slice(0, SHORTEST_SECRET));
        return start >= from && secret.startsWith(text.slice(start, end)) ? { start, end, text: REDACTED } : [];
      }),
    );
  }
}
