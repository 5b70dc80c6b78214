import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { digest } from "../../shared/digest.ts";
import { configError } from "../../shared/errors.ts";
import { readJson, writeAtomic } from "../../shared/files.ts";
import { isObject, type Json } from "../../shared/json.ts";
import { requireLazily } from "../../shared/lazy.ts";
import type { BaselineEntry } from "./entry.ts";

const FORMAT_VERSION = 1;
/** A killed run leaves its lock behind. The retries outlast `stale`, after which that lock is taken over. */
const LOCK = { realpath: false, stale: 5000, retries: { retries: 300, minTimeout: 20, maxTimeout: 100 } };

/** The entries of one case file, by case name. */
export type Snapshot = Map<string, BaselineEntry>;

export function snapshotPath(caseFile: string): string {
  return join(dirname(caseFile), "__baselines__", `${basename(caseFile)}.json`);
}

export function caseFileOf(snapshot: string): string {
  return join(dirname(dirname(snapshot)), basename(snapshot, ".json"));
}

/** Empty when the case file has no baseline yet. */
export function readSnapshot(caseFile: string, root: string): Snapshot {
  const path = snapshotPath(caseFile);
  if (!existsSync(path)) return new Map();
  const shownAs = relative(root, path);
  const fix = "Restore it from version control, or delete it and run with -u to write it again.";
  const content = readJson(path, shownAs, fix);
  if (isObject(content) && Number(content.formatVersion) > FORMAT_VERSION) {
    throw configError(`${shownAs} was written by a newer Retread. Update vitest-retread to read it.`);
  }
  if (!isObject(content) || content.formatVersion !== FORMAT_VERSION || !isObject(content.cases)) {
    throw configError(`${shownAs} is not a baseline.\n${fix}`);
  }
  const entries = Object.entries(content.cases);
  const damaged = entries.find(([, entry]) => !isEntry(entry));
  if (damaged) throw configError(`${shownAs} has a damaged entry for "${damaged[0]}".\n${fix}`);
  return new Map(entries as unknown as [string, BaselineEntry][]);
}

/** Merges into what is on disk now, under a lock, so that shards and runs at the same time keep each other's entries. */
export async function updateSnapshot(
  caseFile: string,
  { root, outputDir }: { root: string; outputDir: string },
  changes: { write: Snapshot; remove: readonly string[] },
): Promise<void> {
  const path = snapshotPath(caseFile);
  const locks = join(outputDir, "locks");
  mkdirSync(locks, { recursive: true });
  const { lock } = requireLazily<typeof import("proper-lockfile")>("proper-lockfile");
  const release = await lock(join(locks, digest(path)), LOCK);
  try {
    const entries = new Map([...readSnapshot(caseFile, root), ...changes.write]);
    for (const name of changes.remove) entries.delete(name);
    const cases = Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
    if (entries.size === 0) rmSync(path, { force: true });
    else writeAtomic(path, `${JSON.stringify({ formatVersion: FORMAT_VERSION, cases }, null, 2)}\n`, outputDir);
  } finally {
    await release();
  }
}

function isEntry(entry: Json | undefined): boolean {
  if (!isObject(entry) || !Array.isArray(entry.trials) || typeof entry.score !== "number") return false;
  return (
    (entry.outcome === "passed" || entry.outcome === "failed") &&
    entry.trials.every(
      (trial) =>
        isObject(trial) &&
        Array.isArray(trial.toolCalls) &&
        trial.toolCalls.every(isObject) &&
        typeof trial.finalResponse === "string" &&
        isObject(trial.files),
    )
  );
}
