import {
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { isWithin } from "./paths.ts";

/** Without `EXCL` each new file is also truncated, which makes ext4 write it to disk at once. */
export const COPY_MODE: number = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;

/** The files into which a set-up wrote the path of its folder, as a virtual environment's scripts have it. */
export interface BakedPath {
  path: string;
  /** Relative to the folder. */
  files: string[];
}

export interface CopyOptions {
  /** In the copy, these files hold the copy's path. */
  baked?: BakedPath;
  /** Gets the relative path of each file and link. */
  onCopy?: (path: string) => void;
}

/**
 * Copies a folder's contents into `to`, which holds none of them yet. A link into the folder leads into the copy, so
 * that writing through it cannot change the original. Sockets and pipes are left out.
 */
export function copyTree(from: string, to: string, { baked, onCopy }: CopyOptions = {}): void {
  const moved = new Set(baked?.files);
  const copyFolder = (prefix: string): void => {
    mkdirSync(join(to, prefix), { recursive: true });
    for (const entry of readdirSync(join(from, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      const [source, copy] = [join(from, path), join(to, path)];
      if (entry.isDirectory()) copyFolder(`${path}/`);
      else if (entry.isSymbolicLink()) {
        const target = readlinkSync(source);
        symlinkSync(isWithin(from, target) ? to + target.slice(from.length) : target, copy);
      } else if (!entry.isFile()) continue;
      else if (!moved.has(path)) copyFileSync(source, copy, COPY_MODE);
      else writeFileSync(copy, withPath(readFileSync(source), baked!.path, to), { mode: statSync(source).mode });
      if (!entry.isDirectory()) onCopy?.(path);
    }
  };
  copyFolder("");
}

/** `content` with one path in place of another. A binary file can only take a path of the same length. */
export function withPath(content: Buffer, from: string, to: string): Buffer {
  const [before, after] = [from, to].map((path) => Buffer.from(path).toString("latin1")) as [string, string];
  if (before.length !== after.length && content.includes(0)) return content;
  return Buffer.from(content.toString("latin1").split(before).join(after), "latin1");
}
