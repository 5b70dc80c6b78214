/** One request or reply body. Providers refuse requests well below this. */
export const BODY_BYTES = 128 * 2 ** 20;
/** Under the longest string that Node can hold. */
export const CASSETTE_BYTES = 480 * 2 ** 20;
/** Levels of JSON in a request. A reply that nests deeper is stored as text. */
export const NESTING = 500;

export function nestsTooDeep(value: unknown, levelsLeft: number = NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levelsLeft === 0 || Object.values(value).some((member) => nestsTooDeep(member, levelsLeft - 1));
}
