import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, isAbsolute, join, normalize, resolve, sep } from "node:path";
import { configError } from "../shared/errors.ts";

/** A folder or file, a list of them, or the text of each file by its path in the workspace. */
export type HiddenFiles = string | string[] | Record<string, string>;

/** Whether a path leads to something inside the folder that it starts from. */
export function isSubpath(path: string): boolean {
  return !isAbsolute(path) && !/^\.\.?([\\/]|$)/.test(normalize(path));
}

/** The absolute paths that `files` names. Throws when one is missing, or when a file would land outside the copy. */
export function hiddenSources(files: HiddenFiles, baseDir: string): string[] {
  if (typeof files !== "string" && !Array.isArray(files)) {
    for (const [path, text] of Object.entries(files)) {
      if (!isSubpath(path))
        throw configError(`The hidden file "${path}" is not inside the workspace. Give a path relative to it.`);
      if (!/^\S*\w[./]\S+$/.test(text) || !existsSync(resolve(baseDir, text))) continue;
      throw configError(
        `The hidden file "${path}" would hold just the text "${text}". Give its content, or name a folder in \`files\`.`,
      );
    }
    return [];
  }
  return [files].flat().map((path) => {
    const source = resolve(baseDir, path);
    const stats = statSync(source, { throwIfNoEntry: false });
    if (stats && (stats.isFile() || readdirSync(source).length > 0)) return source;
    throw configError(`The hidden files "${path}" are missing: there is nothing at ${source}. Correct \`files\`.`);
  });
}

/** Lays `files` over `copy`, in place of whatever the agent left at their paths. */
export function layHiddenFiles(files: HiddenFiles, baseDir: string, copy: string): void {
  for (const source of hiddenSources(files, baseDir)) {
    lay(source, copy, statSync(source).isDirectory() ? "" : basename(source));
  }
  if (typeof files === "string" || Array.isArray(files)) return;
  layTexts(Object.entries(files), copy);
}

export function layTexts(texts: Iterable<[path: string, text: string]>, copy: string): void {
  for (const [path, text] of texts) writeFileSync(clear(copy, path), text);
}

function lay(source: string, copy: string, path: string): void {
  if (statSync(source).isDirectory()) {
    for (const name of readdirSync(source)) lay(join(source, name), copy, join(path, name));
    return;
  }
  // With `files: "test"`, test/a.js lands at a.js, and a command that names test/a.js would run the agent's version.
  const meant = join(basename(source.slice(0, -path.length)), path);
  if (existsSync(join(copy, meant)) && !existsSync(join(copy, path))) {
    throw configError(
      `The hidden file ${source} would land at ${path}, and leave the workspace's ${meant} as it is. ` +
        `Name a folder that holds it as ${meant}.`,
    );
  }
  copyFileSync(source, clear(copy, path));
}

/** Makes every parent of `path` a real folder and removes what is there, so that no write follows a symlink. */
function clear(copy: string, path: string): string {
  let parent = copy;
  for (const name of normalize(path).split(sep).slice(0, -1)) {
    parent = join(parent, name);
    if (lstatSync(parent, { throwIfNoEntry: false })?.isDirectory()) {
      chmodSync(parent, 0o755);
      continue;
    }
    rmSync(parent, { force: true });
    mkdirSync(parent);
  }
  const target = join(copy, path);
  rmSync(target, { recursive: true, force: true });
  return target;
}
