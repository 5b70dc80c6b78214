import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { ProgramContext } from "./types.ts";

export function isRelativePath(word: string): boolean {
  return /^\.\.?\/./.test(word);
}

/** Programs run in the workspace, so a `./path` that exists only beside the case file is made absolute. */
export function fromCase(word: string, { workspace, runtime }: ProgramContext): string {
  const path = resolve(runtime.caseDir, word);
  return isRelativePath(word) && existsSync(path) && !existsSync(resolve(workspace, word)) ? path : word;
}

/** As `fromCase`, for a program or its script, which needs no `./`. */
export function scriptFromCase(word: string, context: ProgramContext): string {
  const path = fromCase(`./${word}`, context);
  return path !== `./${word}` && statSync(path).isFile() ? path : fromCase(word, context);
}
