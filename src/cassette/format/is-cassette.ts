/** Tells a cassette by its format version, which comes first. */
export function isCassette(text: string): boolean {
  return /^\s*\{\s*"retread"\s*:/.test(text);
}
