import { DATE, IS_EPOCH } from "./moment-text.ts";

export const UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const UNIT = String.raw` ?(?:[mµun]?s|secs?|(?:milli)?seconds?)\b`;
export const NUMBER = String.raw`\d+(?:\.\d+)?(?:e-\d+)?(?:${UNIT})?`;
/** A longer run is several words, since each character takes a place on the engine's stack. */
const WORD = String.raw`(?:(?!${UUID}|\d{4}-\d\d-\d\d(?![\da-f]))[\w-]){1,4096}`;
/** Random bytes in Base64. A path has the same alphabet, but few capitals, and a part in lower case alone. */
export const BASE64 =
  String.raw`(?<![\w+/-])(?=[a-z\d+/]{0,99}[A-Z])(?:(?![\w+/]{0,99}?(?<![\w+])[a-z]{3,}/)|(?=(?:[a-z\d+/]{0,99}[A-Z]){4}))` +
  String.raw`(?:[A-Za-z\d+/]{4}){4,64}(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?(?![\w+/=-])`;
/** The units in which two runs' texts are compared. An escape is one, so that it does not join the next word. */
export const TOKEN = String.raw`\\[nrt\\"]|${UUID}|${BASE64}|${DATE}|${NUMBER}(?![\w-])|${WORD}`;

const whole = (source: string): RegExp => new RegExp(`^(?:${source})$`);
export const IS_UUID = whole(UUID);
const IS_DATE = whole(DATE);
const IS_NUMBER = whole(NUMBER);
const HAS_UNIT = new RegExp(`${UNIT}$`);
const LABEL_END = String.raw`[\s\\"'=:#]{0,8}$`;
const ID_LABEL = new RegExp(
  String.raw`(?:(?:\b|_|\\n)(?:[pu]?id|P?ID|port|nonce)|localhost|127\.0\.0\.1|[a-z]I[dD])${LABEL_END}`,
);
const TIME_LABEL = new RegExp(
  String.raw`(?:(?:[Tt]ime(?:stamp)?|[Dd]uration|[Ee]lapsed|[Ll]atency|[Tt]ook)\w{0,8}|(?:\b|_)(?:ts|ms|ns)|[a-z](?:Ms|At)|_at)${LABEL_END}`,
);

/** How one token of two runs' texts may differ. `start` and `end` count from the start of the first token. */
export type Variation =
  | { kind: "id"; recorded: string; current: string }
  | { kind: "moment" }
  | { kind: "masked"; start: number; end: number };

/** Says whether two tokens that differ are both ids, times or durations. `before` is the text that leads up to them. */
export function variationOf(recorded: string, current: string, before: string): Variation | undefined {
  const both = (pattern: RegExp): boolean => pattern.test(recorded) && pattern.test(current);
  const masked: Variation = { kind: "masked", start: 0, end: recorded.length };
  if (both(IS_UUID)) return { kind: "id", recorded, current };
  const labelled = ID_LABEL.test(before);
  if (both(IS_DATE) || (both(IS_EPOCH) && !labelled)) return { kind: "moment" };
  if (both(IS_NUMBER)) {
    if (isDuration(recorded, before) && isDuration(current, before)) return masked;
    if (!both(labelled ? /^\d{8,}$/ : /^\d{10,}$/)) return labelled ? masked : undefined;
  }

  const head = sharedWords(
    /^(?:[A-Za-z]+[-_])+/.exec(recorded)?.[0] ?? "",
    (words) => current.startsWith(words),
    /[A-Za-z]*[-_]$/,
  );
  const tail = sharedWords(
    /(?:[-_][A-Za-z]{2,})+$/.exec(recorded.slice(head))?.[0] ?? "",
    (words) => current.endsWith(words),
    /^[-_][A-Za-z]*/,
  );
  const cores = [recorded, current].map((token) => token.slice(head, token.length - tail)) as [string, string];
  if (cores.every((core) => /^\d{1,7}$/.test(core)))
    return { kind: "masked", start: head, end: recorded.length - tail };
  const lengths = cores.map((core) => core.length);
  if (Math.min(...lengths) < 6 || Math.abs(lengths[0]! - lengths[1]!) > 3) return undefined;
  return labelled || cores.some(looksRandom) ? { kind: "id", recorded: cores[0], current: cores[1] } : undefined;
}

export function isMoment(token: string): boolean {
  return IS_DATE.test(token) || IS_EPOCH.test(token);
}

export function isDuration(number: string, before: string): boolean {
  return HAS_UNIT.test(number) || TIME_LABEL.test(before);
}

/** The length of the words, such as the `order_` of an id, that both tokens have at one end. */
function sharedWords(words: string, isShared: (words: string) => boolean, innermost: RegExp): number {
  while (words && !isShared(words)) words = words.replace(innermost, "");
  return words.length;
}

export function looksRandom(token: string): boolean {
  if (/\d/.test(token)) return /[A-Za-z]/.test(token) || token.length >= 8;
  const word = /^(?:[A-Z]+|[A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*)?$/;
  return token.split(/[-_]/).some((part) => !word.test(part) || /[^aeiouy]{5}/i.test(part));
}
