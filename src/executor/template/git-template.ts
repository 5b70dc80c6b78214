import { existsSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { configError } from "../../shared/errors.ts";
import { withScratch } from "../../shared/run-folder.ts";
import { treeDigest } from "../../shared/tree-digest.ts";
import { git, gitlinksIn, tryGit } from "./git.ts";

export interface Revision {
  /** The same on every machine, and different for other content. */
  id: string;
  /** The files that change when the ref moves. */
  files: string[];
}

/** What `ref` stands for now, in a bundle or a repository. */
export function revisionOf(source: string, ref = "HEAD"): Revision {
  const stats = statSync(source, { throwIfNoEntry: false });
  if (!stats) {
    throw configError("There is nothing at that path. Name a bundle or a repository, relative to the case file.");
  }
  if (stats.isFile()) {
    const heads = git(["ls-remote", source, ref], { cwd: dirname(source), asUser: true });
    return { id: heads || `${treeDigest(source).split(" ")[1]} ${ref}`, files: [source] };
  }
  // Git would take a plain folder for part of the repository around it.
  if (!existsSync(join(source, ".git")) && !existsSync(join(source, "HEAD"))) {
    throw configError(`It is no repository. ${ARRIVES_EMPTY}`);
  }
  const call = { cwd: source, asUser: true };
  const [own, common] = git(["rev-parse", "--git-dir", "--git-common-dir"], call).split("\n") as [string, string];
  const id = commitOf(source, ref);
  const name = git(["rev-parse", "--symbolic-full-name", ref.replace(/[~^].*/, "")], call);
  const shared = ["packed-refs", "reftable/tables.list", name || "HEAD"].map((file) => resolve(source, common, file));
  return { id, files: [resolve(source, own, "HEAD"), ...shared] };
}

export const ARRIVES_EMPTY: string =
  "A repository inside another is committed as a gitlink, and arrives empty in a clone. " +
  "Run `git submodule update --init --recursive`, or commit a bundle (`git bundle create shop.bundle --all`) " +
  'and name it: workspaceTemplate: { git: "shop.bundle" }.';

/** Makes `folder` a repository at `ref`. It has no remote and no later commit, which might hold the task's solution. */
export async function checkOut(source: string, ref: string | undefined, folder: string): Promise<void> {
  await withScratch(async (mirror) => {
    git(["clone", "--quiet", "--mirror", "--template=", "--", source, mirror], { cwd: mirror, asUser: true });
    // Some names, such as `main@{1}`, mean something only in the repository itself.
    const commit = commitOf(statSync(source).isFile() ? mirror : source, ref ?? "HEAD");
    const isBranch = ref && tryGit(["show-ref", "--verify", `refs/heads/${ref}`], { cwd: mirror });
    const branch = isBranch ? ref : "main";
    const run = (...args: string[]): string => git(["-c", "core.logAllRefUpdates=false", ...args], { cwd: folder });
    const format = commit.length === 64 ? "sha256" : "sha1";
    run("init", "--quiet", "--template=", `--initial-branch=${branch}`, `--object-format=${format}`);
    run(
      "fetch",
      "--quiet",
      "--no-auto-gc",
      "--update-head-ok",
      "--update-shallow",
      mirror,
      `${commit}:refs/heads/${branch}`,
    );
    run("reset", "--quiet", "--hard");
    for (const name of ["FETCH_HEAD", "ORIG_HEAD"]) rmSync(join(folder, ".git", name), { force: true });
  });
  for (const { path, commit } of gitlinksIn(folder)) {
    if (existsSync(join(source, path, ".git"))) await checkOut(join(source, path), commit, join(folder, path));
  }
}

function commitOf(repository: string, ref: string): string {
  const call = { cwd: repository, asUser: true };
  const commit = tryGit(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`], call);
  if (commit) return commit;
  const names = git(["for-each-ref", "--count=10", "--format=%(refname:short)", "refs/heads", "refs/tags"], call);
  throw configError(
    `It has no commit "${ref}". Set \`ref\` to a branch, tag or commit${names && `, such as: ${names.replaceAll("\n", ", ")}`}.`,
  );
}
