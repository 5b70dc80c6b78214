import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** For each path, a text that changes whenever the file does. */
export type Listing = Map<string, string>;

/** A command that is running may remove a file at any moment, or make it unreadable. */
export function ifThere<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function stampOf(path: string): string {
  const stats = ifThere(() => lstatSync(path));
  if (!stats) return "missing";
  if (stats.isDirectory()) return "folder";
  return stats.isFile() || stats.isSymbolicLink() ? `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "special";
}

/** All that is under `root`, by its path from there. Links are not followed. */
export function listFolder(root: string, leavesOut: (path: string) => boolean): Listing {
  const listing: Listing = new Map();
  const add = (prefix: string): void => {
    for (const name of ifThere(() => readdirSync(join(root, prefix))) ?? []) {
      const path = prefix + name;
      if (leavesOut(path)) continue;
      listing.set(path, stampOf(join(root, path)));
      if (listing.get(path) === "folder") add(`${path}/`);
    }
  };
  add("");
  return listing;
}

export function changedPaths(before: Listing, after: Listing): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path));
}

const LARGEST_FILE = 64 * 2 ** 20;

/** A file's content, a link's target, or the size of anything else. */
export function contentOf(path: string): Buffer | undefined {
  return ifThere(() => {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return readlinkSync(path, "buffer");
    return stats.isFile() && stats.size <= LARGEST_FILE ? readFileSync(path) : Buffer.from(String(stats.size));
  });
}
