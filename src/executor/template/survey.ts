import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { CACHE_PATH } from "../../shared/folder-cache.ts";

/** What in a folder keeps a plain copy from being a whole and separate one. */
export interface Survey {
  /** Each `.git`, and each link that may lead out of the folder. */
  ties: string[];
  /** Relative paths. */
  emptyFolders: string[];
}

export function survey(folder: string): Survey {
  const found: Survey = { ties: [], emptyFolders: [] };
  const visit = (prefix: string, depth: number): void => {
    const entries = readdirSync(join(folder, prefix), { withFileTypes: true });
    if (entries.length === 0) found.emptyFolders.push(prefix.slice(0, -1));
    for (const entry of entries) {
      const path = prefix + entry.name;
      const leaves = entry.isSymbolicLink() && !staysInside(readlinkSync(join(folder, path)), depth);
      if (leaves || entry.name === ".git") found.ties.push(join(folder, path));
      else if (entry.isDirectory() && !join(folder, path).endsWith(CACHE_PATH)) visit(`${path}/`, depth + 1);
    }
  };
  visit("", 0);
  return found;
}

/** Whether a link that lies `depth` folders down stays inside, as long as all others do. A later `..` may follow a link. */
export function staysInside(target: string, depth: number): boolean {
  const names = target.split(/[\\/]/).filter((name) => name !== ".");
  const ups = names.lastIndexOf("..") + 1;
  return !isAbsolute(target) && ups <= depth && names.slice(0, ups).every((name) => name === "..");
}

/** The real path of what a link leads to, if that exists. */
export function targetOf(link: string): string | undefined {
  return existsSync(link) ? realpathSync.native(link) : undefined;
}

/** The folders that a `.git` file stands for: a worktree's or submodule's own, and the one with its objects. */
export function gitFoldersOf(file: string): { own: string; common: string } | undefined {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
  const named = /^gitdir: (.+)/.exec(readFileSync(file, "utf8"))?.[1];
  if (!named) return undefined;
  const own = resolve(dirname(file), named.trim());
  const pointer = join(own, "commondir");
  return { own, common: existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trim()) : own };
}
