import { sep } from "node:path";

/** Whether the absolute `path` is `folder` or lies in it. */
export function isWithin(folder: string, path: string): boolean {
  return (path + sep).startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
