import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Session } from "./types.ts";

export function isRelativePath(word: string): boolean {
  return /^\.\.?\/./.test(word);
}

/** Programs run in the workspace, so a `./path` that exists only beside the case file is made absolute. */
export function fromCase(word: string, { workspace, runtime }: Session): string {
  const path = resolve(runtime.caseDir, word);
  return isRelativePath(word) && existsSync(path) && !existsSync(resolve(workspace, word)) ? path : word;
}

/** As `fromCase`, for a program or its script, which needs no `./`. */
export function scriptFromCase(word: string, session: Session): string {
  const path = fromCase(`./${word}`, session);
  return path !== `./${word}` && statSync(path).isFile() ? path : fromCase(word, session);
}
