import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { digest } from "./digest.ts";
import { isWithin } from "./paths.ts";

/** A larger file goes by its size and times. */
const LARGEST_FILE = 64 * 2 ** 20;
/** What every run writes. A template may hold it, as when it links to the project's packages. */
const RUN_OUTPUT = /[\\/](?:node_modules[\\/]\.(?:cache|vite|vite-temp)|\.retread)$/;
const files = new Map<string, { stamp: string; digest: string }>();

/** A digest of all that a file or folder holds, with what its links lead to. An unchanged file is read only once. */
export function treeDigest(path: string, entered: string[] = []): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) {
    const stamp = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
    if (files.get(path)?.stamp !== stamp) {
      files.set(path, { stamp, digest: digest(stats.size > LARGEST_FILE ? stamp : readFileSync(path)) });
    }
    return `${stats.mode & 0o700} ${files.get(path)!.digest}`;
  }
  if (!stats?.isDirectory()) return "";
  const folder = realpathSync(path);
  const roots = entered.some((root) => isWithin(root, folder)) ? entered : [...entered, folder];
  const parts = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const child = join(folder, entry.name);
    if (RUN_OUTPUT.test(child)) return [];
    return [entry.name, entry.isSymbolicLink() ? linkDigest(child, roots) : treeDigest(child, roots)].join("\0");
  });
  return digest(parts.sort().join("\0"));
}

function linkDigest(link: string, roots: string[]): string {
  const text = readlinkSync(link);
  try {
    const target = realpathSync.native(link);
    const isCovered = roots.some((root) => isWithin(root, target) || isWithin(target, root));
    return isCovered ? text : text + treeDigest(target, roots);
  } catch {
    return text;
  }
}
