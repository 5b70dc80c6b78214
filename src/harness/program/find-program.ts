import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";

/** The executable that `name` stands for: a path from one of `bases`, or a bare name in one of the folders of `path`. */
export function findProgram(name: string, bases: string[], path = ""): string | undefined {
  const folders = basename(name) === name ? path.split(delimiter).filter(Boolean) : bases;
  const names = process.platform === "win32" ? [`${name}.exe`, name] : [name];
  return folders.flatMap((folder) => names.map((file) => resolve(folder, file))).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
