import { digest } from "../shared/digest.ts";
import { escapeRegExp } from "../shared/text.ts";
import { didYouMean } from "../shared/suggest.ts";
import type { Selection } from "./types.ts";

export interface Candidate {
  id: string;
  /** The test's full name. */
  name: string;
  tags: readonly string[];
}

/**
 * Says of each test of one file, asked in the order of their definition, whether it runs. Shards deal the cases out
 * in turn, from a start that depends on the file, and keep the variants of a case together.
 */
export function selectorFor(
  file: string,
  { ids, tags = [], shard, only, none }: Selection,
): (test: Candidate) => boolean {
  const idPatterns = ids?.map(idPattern);
  const wanted = tags.filter((tag) => !tag.startsWith("!"));
  const unwanted = tags.filter((tag) => tag.startsWith("!")).map((tag) => tag.slice(1));
  const names = only?.[file] && new Set(only[file]);
  let turn = Number.parseInt(digest(file).slice(0, 6), 16);
  let previousId: string | undefined;

  return (test) => {
    if (test.id !== previousId) turn++;
    previousId = test.id;
    const hasTag = (tag: string): boolean => test.tags.includes(tag);
    return (
      !none &&
      (!shard || turn % shard.count === shard.index - 1) &&
      (!names || names.has(test.name)) &&
      (!idPatterns?.length || idPatterns.some((pattern) => pattern.test(test.id))) &&
      (wanted.length === 0 || wanted.some(hasTag)) &&
      !unwanted.some(hasTag)
    );
  };
}

/** One sentence for each id and tag that was asked for and that no test has. A misspelt one must not pass unseen. */
export function unmatched({ ids = [], tags = [] }: Selection, tests: readonly Omit<Candidate, "name">[]): string[] {
  const knownIds = tests.map(({ id }) => id);
  const knownTags = [...new Set(tests.flatMap((test) => test.tags))];
  return [
    ...ids
      .map((glob) => ({ glob, pattern: idPattern(glob) }))
      .filter(({ pattern }) => !knownIds.some((id) => pattern.test(id)))
      .map(({ glob }) => `No case has the id "${glob}".${didYouMean(glob, knownIds)}`),
    ...tags
      .filter((tag) => !tag.startsWith("!") && !knownTags.includes(tag))
      .map((tag) => `No case has the tag "${tag}".${didYouMean(tag, knownTags)}`),
  ];
}

function idPattern(glob: string): RegExp {
  return new RegExp(`^${glob.split("*").map(escapeRegExp).join(".*")}$`, "s");
}
