import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { COPY_MODE } from "../../shared/copy-tree.ts";
import { configError } from "../../shared/errors.ts";
import { CACHE_PATH } from "../../shared/folder-cache.ts";
import { isWithin } from "../../shared/paths.ts";
import { git, tryGit } from "./git.ts";
import { gitFoldersOf, staysInside, targetOf } from "./survey.ts";

/** What in a repository's folder leads to other checkouts. Each submodule gets a repository of its own instead. */
const TIES = ["worktrees", "modules", "commondir", "gitdir", "locked", "config.worktree"];
/** What a worktree shares with the main checkout. */
const SHARED = ["objects", "refs", "packed-refs", "config", "info", "hooks", "shallow", "lfs"];

/**
 * Copies a folder so that nothing in the copy leads out of it: a link to the outside becomes a copy of its target, and
 * each `.git` a repository of its own. `seenAs` is another path by which links may name the folder.
 */
export function copyDetached(folder: string, to: string, seenAs?: string): void {
  const from = realpathSync(folder);
  /** The folders that are being copied, each with its copy. */
  const roots = new Map([[from, to]]);

  function copyFolder(source: string, copy: string, depth: number, only?: string[]): void {
    mkdirSync(copy, { recursive: true });
    for (const entry of readdirSync(source, { withFileTypes: true })) {
      if (only && !only.includes(entry.name)) continue;
      const [path, made] = [join(source, entry.name), join(copy, entry.name)];
      if (path.endsWith(CACHE_PATH)) continue;
      if (entry.name === ".git" && existsSync(path)) copyRepository(path, made);
      else if (entry.isDirectory()) copyFolder(path, made, depth + 1);
      else if (entry.isSymbolicLink()) copyLink(path, made, depth);
      else if (entry.isFile()) copyFileSync(path, made, COPY_MODE);
    }
  }

  function copyLink(link: string, copy: string, depth: number): void {
    const text = readlinkSync(link);
    if (staysInside(text, depth)) return symlinkSync(text, copy);
    const named = seenAs && isWithin(seenAs, text) ? join(from, text.slice(seenAs.length)) : link;
    const target = targetOf(named) ?? resolve(dirname(link), named === link ? text : named);
    for (const [root, rootCopy] of roots) {
      if (!isWithin(root, target)) continue;
      return symlinkSync(relative(dirname(copy), join(rootCopy, relative(root, target))) || ".", copy);
    }
    // A write through a broken link would create its target.
    if (!existsSync(target)) return symlinkSync(`${basename(copy)}.missing`, copy);
    if (statSync(target).isFile()) return copyFileSync(target, copy, COPY_MODE);
    if (statSync(target).isCharacterDevice()) return symlinkSync(target, copy);
    if (!statSync(target).isDirectory()) return;
    if (isWithin(target, from) || isWithin(target, to)) {
      throw configError(
        `The link ${relative(to, copy)} leads to ${target}, a folder around the template, which cannot be copied into it. Remove the link, or point it at what the task needs.`,
      );
    }
    roots.set(target, copy);
    copyFolder(target, copy, 0);
  }

  function copyRepository(dotGit: string, copy: string): void {
    const { own, common } = gitFoldersOf(dotGit) ?? { own: dotGit, common: dotGit };
    if (!existsSync(own)) {
      throw configError(
        `${relative(to, copy)} names the repository ${own}, which is not there. Repair or remove that file.`,
      );
    }
    if (statSync(own).isFile()) return copyFileSync(own, copy, COPY_MODE);
    const shared = own === common ? [] : SHARED;
    const names = readdirSync(own).filter((name) => !TIES.includes(name) && !shared.includes(name));
    copyFolder(realpathSync(own), copy, 0, names);
    copyFolder(realpathSync(common), copy, 0, shared);
    untie(copy, common);
  }

  copyFolder(from, to, 0);
}

/** Takes the original's checkout, and the remotes on this machine, out of the reach of a copied repository. */
function untie(copy: string, original: string): void {
  // Inside the repository, git would first enter the checkout that its settings name.
  const [call, file] = [{ cwd: parse(copy).root }, ["config", "--file", join(copy, "config")]];
  const config = (...args: string[]): string | undefined => tryGit([...file, ...args], call);
  if (!existsSync(join(copy, "config"))) return;
  config("--unset-all", "core.worktree");
  git([...file, "core.bare", "false"], call);
  for (const line of config("--get-regexp", String.raw`^remote\..*\.(push)?url$`, "^(/|~|file:|\\.\\.)")?.split("\n") ??
    []) {
    config("--replace-all", line.replace(/\.(?:push)?url .*/, ".pushurl"), "/dev/null");
  }
  // Borrowed objects are only read, but a relative path to them would lead nowhere.
  const alternates = join(copy, "objects/info/alternates");
  if (!existsSync(alternates)) return;
  const lenders = readFileSync(alternates, "utf8").split("\n").filter(Boolean);
  rmSync(alternates);
  writeFileSync(alternates, lenders.map((path) => `${resolve(original, "objects", path)}\n`).join(""));
}
