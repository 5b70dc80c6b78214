import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

/**
 * `path` itself, or the newest log when it is a dsh session's folder. dsh keeps the older file when it moves a session
 * to a newer format.
 */
export function logFileAt(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const found = readdirSync(path).flatMap((name) => {
    const match = /^session(?:\.v(\d+))?\.jsonl(?:\.zstd)?$/.exec(name);
    return match ? [{ name, version: Number(match[1] ?? 0) }] : [];
  });
  const [newest] = found.sort((a, b) => b.version - a.version);
  return newest ? join(path, newest.name) : path;
}
