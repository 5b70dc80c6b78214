import { constants, copyFileSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join, sep } from "node:path";

/** Without `EXCL` each new file is also truncated, which makes ext4 write it to disk at once. */
const COPY_MODE = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;

/**
 * Copies a folder's contents into `to`, which holds none of them yet, and calls `onCopy` with the relative path of each file and link. A link into
 * the folder leads into the copy, so that writing through it cannot change the original. Sockets and pipes are left out.
 */
export function copyTree(from: string, to: string, onCopy?: (path: string) => void): void {
  const copyFolder = (prefix: string): void => {
    mkdirSync(join(to, prefix), { recursive: true });
    for (const entry of readdirSync(join(from, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) copyFolder(`${path}/`);
      else if (entry.isFile()) copyFileSync(join(from, path), join(to, path), COPY_MODE);
      else if (entry.isSymbolicLink()) {
        const target = readlinkSync(join(from, path));
        symlinkSync((target + sep).startsWith(from + sep) ? to + target.slice(from.length) : target, join(to, path));
      }
      if (entry.isFile() || entry.isSymbolicLink()) onCopy?.(path);
    }
  };
  copyFolder("");
}
