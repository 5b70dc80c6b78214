import { basename, delimiter, resolve } from "node:path";
import { requireLazily } from "../../shared/lazy.ts";

/** The executable that `name` stands for: a path from the folder `base`, or a bare name in one of the folders of `path`. */
export function findProgram(name: string, base: string, path = ""): string | undefined {
  const isBare = basename(name) === name;
  // An empty entry would stand for the current folder.
  const folders = path.split(delimiter).filter(Boolean).join(delimiter);
  if (isBare && !folders) return undefined;
  const which = requireLazily<typeof import("which")>("which");
  const found = which.sync(isBare ? name : resolve(base, name), { path: folders, nothrow: true });
  return found ? resolve(found) : undefined;
}
