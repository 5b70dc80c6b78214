import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { execaSync } from "execa";
import { globSync } from "tinyglobby";
import { CASSETTE_BYTES } from "../cassette/limits.ts";
import { configError } from "../shared/errors.ts";
import { readText } from "../shared/files.ts";

/** A file that differs between a commit and the working tree. A side on which it does not exist is missing. */
export interface FileVersions {
  /** Relative to the project root. */
  path: string;
  before?: () => string;
  after?: () => string;
}

/** The JSON files in `folder` as it is now, and those that differ from `ref`, whether or not git tracks them yet. */
export function filesSince(ref: string, root: string, folder: string): { all: string[]; changed: FileVersions[] } {
  const git = (args: string[], failure: string): string => {
    const options = { cwd: root, reject: false, maxBuffer: CASSETTE_BYTES, stripFinalNewline: false };
    const { failed, stdout, stderr, shortMessage } = execaSync("git", ["--literal-pathspecs", ...args], options);
    if (failed) throw configError(`${failure}: ${stderr?.trim() || shortMessage}`);
    return stdout;
  };
  const commit = git(
    ["rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`],
    `git finds no commit "${ref}" in ${root}. Name a branch, tag or commit that has been fetched`,
  ).trim();
  const within = relative(root, folder).replaceAll(sep, "/") || ".";
  const list = (...args: string[]): Set<string> => {
    const paths = git([...args, "--name-only", "-z", commit, "--", within], `git cannot list ${within}`).split("\0");
    return new Set(paths.filter((path) => path.endsWith(".json")));
  };
  const committed = list("ls-tree", "-r");
  const top = git(["rev-parse", "--show-cdup"], "git cannot find the repository").trim();
  const fromRoot = (path: string): string => relative(root, path).replaceAll(sep, "/");
  const modified = new Set(
    [...list("diff", "--no-renames", "--no-relative")].map((path) => fromRoot(join(root, top, path))),
  );
  const all = globSync("**/*.json", { cwd: folder }).map((path) => fromRoot(join(folder, path)));
  const changed = [...new Set([...committed, ...all])]
    .filter((path) => modified.has(path) || !committed.has(path))
    .sort()
    .map((path) => ({
      path,
      // The filters fetch a file that is kept in Git LFS.
      before: committed.has(path)
        ? () => git(["cat-file", "--filters", `${commit}:./${path}`], `git cannot read ${path}`).replace(/^\uFEFF/, "")
        : undefined,
      after: existsSync(join(root, path)) ? () => readText(join(root, path)) : undefined,
    }));
  return { all, changed };
}
