import { IS_UUID, looksRandom } from "./tokens.ts";

const ALPHABETS = [/^\d+$/, /^[\da-f]+$/, /^[\dA-F]+$/];
/** With fewer characters than this to go by, the samples could fit a narrow alphabet by chance. */
const ENOUGH_CHARACTERS = 12;
const NO_VALUE = /^(?:undefined|null|none|nan|unknown|error|anonymous|default|missing|[0-]+)$/i;

/** Whether `id` could come from whatever made `samples`, which are one id in the recording and in its check replay. */
export function hasShapeOf(id: string, samples: string[]): boolean {
  const [first = ""] = samples;
  if (NO_VALUE.test(id)) return false;
  if (IS_UUID.test(first)) return IS_UUID.test(id);
  if (Math.abs(id.length - first.length) > 3 || (first.length >= 20 && !looksRandom(id))) return false;
  const seen = samples.join("");
  return seen.length < ENOUGH_CHARACTERS || (ALPHABETS.find((alphabet) => alphabet.test(seen))?.test(id) ?? true);
}
