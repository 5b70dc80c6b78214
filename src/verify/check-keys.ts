import { configError } from "../shared/errors.ts";

/** Refuses a misspelt option. Every case file loads this, so it does without zod. */
export function checkKeys(what: string, options: object, known: string[]): void {
  const stray = Object.keys(options).find((key) => !known.includes(key));
  if (stray) throw configError(`${what} has no option "${stray}". It takes ${known.join(", ")}.`);
}
