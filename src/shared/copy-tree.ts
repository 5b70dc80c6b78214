import { constants, cpSync } from "node:fs";

/** Copies a folder's contents into `to`. Links are copied as they are written, so relative ones stay inside the copy. */
export function copyTree(from: string, to: string): void {
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
}
