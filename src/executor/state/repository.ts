import { digest } from "../../shared/digest.ts";
import { textOf } from "../../shared/utf8.ts";
import { defaultBranches, GitReader } from "./git.ts";
import type { StateEntry } from "./workspace-state.ts";

const MOST_COMMITS = 200;
const LARGEST_TEXT = 2 ** 20;
const DEFAULT_BRANCH = "(default)";
/** Who committed is a matter of the machine, and so is a signature. */
const SIGNED = /^Signed-off-by: .*|^-----BEGIN \w+ SIGNATURE-----[^]*/gm;

/**
 * The branches, tags and commits in which a repository differs from the template's. A commit goes by a number, its
 * message and what it changed, since its hash depends on the time and the user.
 */
export function repositoryState(
  folder: string,
  template: string | undefined,
  isIgnored: (path: string) => boolean,
): StateEntry[] {
  try {
    return describe(new GitReader(folder), template ? new GitReader(template).refs() : new Map(), isIgnored);
  } catch {
    return [{ name: "repository", text: "git cannot read it" }];
  }
}

function describe(git: GitReader, before: Map<string, string>, isIgnored: (path: string) => boolean): StateEntry[] {
  const now = git.refs();
  const moved = [...new Set([...before.keys(), ...now.keys()])].filter((ref) => before.get(ref) !== now.get(ref));
  if (moved.length === 0) return [];
  const defaults = before.size === 0 ? defaultBranches() : [];
  const branch = (name: string): string => (defaults.includes(name) ? DEFAULT_BRANCH : name);
  const nameOf = (ref: string): string =>
    ref.replace(/^refs\/heads\/(.*)/, (_, name: string) => `branch ${branch(name)}`).replace("refs/tags/", "tag ");
  const isId = (target: string | undefined): target is string => target !== undefined && !target.startsWith("refs/");

  moved.sort((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  const tips = moved.map((ref) => now.get(ref)).filter(isId);
  const parents = git.parents(tips, [...before.values()].filter(isId), MOST_COMMITS);
  const changes = git.changes(parents);
  for (const [id, files] of changes)
    changes.set(
      id,
      files.filter(({ path }) => !isIgnored(path)),
    );
  const tagged = git.objects(tips);
  /** An annotated tag is an object of its own, which names the commit. */
  const commitOf = (id: string): string => /^object (\w+)/.exec(tagged.get(id)?.toString() ?? "")?.[1] ?? id;
  const blobs = [...changes.values()].flat().map(({ id }) => id);
  const objects = git.objects([...tips, ...tips.map(commitOf), ...[...parents].flat(2), ...blobs]);

  // Numbered by their parents and branches, as their dates would give another order in every run.
  const numbers = new Map<string, number>();
  const number = (id: string): void => {
    if (numbers.has(id) || !parents.has(id)) return;
    parents.get(id)!.forEach(number);
    numbers.set(id, numbers.size + 1);
  };
  tips.map(commitOf).forEach(number);

  const messageOf = (id: string): string =>
    (objects.get(id)?.toString() ?? "")
      .replace(/^[^]*?(?:\n\n|$)/, "")
      .replace(SIGNED, "")
      .replace(/\b[0-9a-f]{7,64}\b/g, (word) =>
        [...objects.keys()].some((other) => other.startsWith(word)) ? "(hash)" : word,
      )
      .replace(/(?<=^This reverts commit )\w+/m, "(hash)")
      // Git names the branch of a merge unless that is `master`.
      .replace(
        /^Merge (\w+) '(.+?)'(?: into (\S+))?$/m,
        (_, kind: string, from: string, into: string = "master") =>
          `Merge ${kind} '${branch(from)}' into ${branch(into)}`,
      )
      .trim();
  const label = (id: string): string =>
    numbers.has(id) ? `commit ${numbers.get(id)}` : `"${messageOf(id).split("\n")[0]}"`;

  const refs = moved.map((ref) => {
    const target = now.get(ref);
    if (!isId(target)) return { name: nameOf(ref), text: target === undefined ? "deleted" : nameOf(target) };
    const note = commitOf(target) === target ? "" : `, annotated: ${messageOf(target)}`;
    return { name: nameOf(ref), text: label(commitOf(target)) + note };
  });
  const commits = [...numbers.keys()].map((id) => {
    const files = (changes.get(id) ?? []).map(
      ({ path, mode, id: blob }) => `${mode} ${path}\n${contentOf(objects.get(blob))}`,
    );
    return {
      name: label(id),
      text: [messageOf(id), `after ${parents.get(id)!.map(label).join()}`, ...files].join("\n"),
    };
  });
  return [...refs, ...commits];
}

/** Text stays text, so that its volatile values can be removed. A deleted file and a submodule have no content. */
function contentOf(blob: Buffer | undefined): string {
  return blob ? ((blob.length <= LARGEST_TEXT ? textOf(blob) : undefined) ?? digest(blob)) : "";
}
