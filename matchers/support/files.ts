import { posix } from "node:path";
import { requireLazily } from "../../src/shared/lazy.ts";
import { count } from "../../src/shared/text.ts";
import type { FileChange, Trajectory } from "../../src/trajectory/types.ts";
import { Misuse } from "./arguments.ts";
import { plain, section, show } from "./show.ts";

/** A path or glob as `FileChange.path` spells it. One that ends in a slash stands for everything in that folder. */
export function inWorkspace(path: string): string {
  const normal = posix.normalize(path);
  if (posix.isAbsolute(normal) || normal.split("/")[0] === "..") {
    throw new Misuse(`${show(path)} must be relative to the workspace, and inside it.`);
  }
  return normal.endsWith("/") ? `${normal}**` : normal;
}

/** A path with no wildcard also stands for everything under it. */
export function matchesAny(given: string[]): (path: string) => boolean {
  const globs = given.flatMap((glob) => (/[*?]/.test(glob) ? glob : [glob, `${glob}/**`]));
  const isMatch = requireLazily<typeof import("picomatch")>("picomatch")(globs, { dot: true });
  return (path) => isMatch(path);
}

export function unseenFiles({ files }: Trajectory): string | false {
  return !files && "Its file changes are not known, as a log's are not. Give the case a harness.";
}

export function showChange({ path, change }: FileChange): string {
  return `${plain(path)} (${change})`;
}

export function listChanges(files: FileChange[]): string {
  return files.length > 0
    ? section(`It changed ${count(files.length, "file")}`, files, showChange)
    : "It changed no file.";
}
