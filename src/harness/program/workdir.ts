import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { configError } from "../../shared/errors.ts";
import { isWithin } from "../../shared/paths.ts";
import { findProgram } from "./find-program.ts";

export function findBubblewrap(): string {
  const bwrap = process.platform === "linux" && findProgram("bwrap", "/", process.env.PATH);
  if (bwrap) return bwrap;
  throw configError(
    "sandbox needs Linux with bubblewrap (bwrap) on PATH, so the program was not run. " +
      "Install it, as with: sudo apt-get install bubblewrap",
  );
}

/**
 * bubblewrap's arguments for the machine's files, with `folder` at `workdir`. A path that the machine lacks is not made
 * on it: the nearest folder above is rebuilt in memory, from its entries.
 */
export function mountsWith(folder: string, workdir: string, bind: "--ro-bind" | "--dev-bind"): string[] {
  const hidden = [folder, process.execPath, import.meta.dirname].find((path) => isWithin(workdir, path));
  if (hidden) {
    throw configError(
      `The sandbox's workdir, ${workdir}, would hide ${hidden}, which the run needs. Move that, or choose another workdir.`,
    );
  }
  const inPlace = ["--bind", folder, workdir, "--chdir", workdir];
  if (existsSync(workdir)) return [bind, "/", "/", ...inPlace];
  let parent = dirname(workdir);
  while (!existsSync(parent)) parent = dirname(parent);
  const entries = readdirSync(parent, { withFileTypes: true }).flatMap((entry) => {
    const path = join(parent, entry.name);
    return entry.isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : [`${bind}-try`, path, path];
  });
  const emptied = parent === "/" ? [] : [bind, "/", "/", "--tmpfs", parent];
  return [...emptied, ...entries, ...inPlace, ...(bind === "--ro-bind" ? ["--remount-ro", parent] : [])];
}

/** The command, seeing `folder` at `workdir`. Nothing else about it is confined. */
export function atWorkdir(command: string | string[], folder: string, workdir: string): string[] {
  const words = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  return [findBubblewrap(), "--die-with-parent", ...mountsWith(folder, workdir, "--dev-bind"), "--", ...words];
}
