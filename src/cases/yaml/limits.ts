import { childrenOf, TooLarge, type Tree } from "./tree.ts";

export const MAX_FILE_MB = 5;
export const MAX_DEPTH = 64;
export const MAX_CASES = 10_000;
const MAX_EXPANDED_MB = 50;
/** What a value counts for besides its text, so that a flood of empty values meets the limit too. */
const VALUE_SIZE = 25;

export interface Meter {
  /** Counts a use of `tree` at `line`, `depth` levels down. */
  use(tree: Tree, line: number, depth?: number): void;
}

/** Bounds what a file grows to through aliases, templates and tables. The work done is bounded with it. */
export function createMeter(): Meter {
  let size = 0;
  const use = (tree: Tree, line: number, depth = 0): void => {
    checkDepth(depth, line);
    size += VALUE_SIZE + ("text" in tree ? tree.text.length : 0);
    if ("fields" in tree) for (const key of tree.fields.keys()) size += key.length;
    if (size > MAX_EXPANDED_MB * 1e6) {
      throw new TooLarge(
        line,
        `Aliases, templates and tables expand this file beyond ${MAX_EXPANDED_MB} MB. Split it.`,
      );
    }
    for (const item of childrenOf(tree)) use(item, line, depth + 1);
  };
  return { use };
}

export function checkDepth(depth: number, line: number): void {
  if (depth > MAX_DEPTH)
    throw new TooLarge(line, `Values are nested more than ${MAX_DEPTH} levels deep. Flatten them.`);
}
