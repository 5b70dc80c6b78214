import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileName } from "../../cassette/path.ts";
import { digest } from "../../shared/digest.ts";
import { writeAtomic } from "../../shared/files.ts";
import { requireLazily } from "../../shared/lazy.ts";
import type { BaselineEntry } from "./entry.ts";
import { sharedFactors, withoutShared, withShared } from "./shared-factors.ts";
import { readStored, type SnapshotAccess, type StoredSnapshot, storedText } from "./stored-snapshot.ts";

/** A killed run leaves its lock behind. The retries outlast `stale`, after which that lock is taken over. */
const LOCK = { realpath: false, stale: 5000, retries: { retries: 300, minTimeout: 20, maxTimeout: 100 } };

/** The entries of one case file, by case name. */
export type Snapshot = Map<string, BaselineEntry>;

export function snapshotPath(caseFile: string): string {
  return join(dirname(caseFile), "__baselines__", `${basename(caseFile)}.json`);
}

/** A case that comes after the main file was made gets a file of its own here: git cannot merge two insertions at one place. */
function addedFolder(caseFile: string): string {
  return snapshotPath(caseFile).replace(/json$/, "added");
}

export function caseFileOf(snapshot: string): string {
  return join(dirname(dirname(snapshot)), basename(snapshot, ".json"));
}

/** Empty when the case file has no baseline yet. */
export function readSnapshot(caseFile: string, access: SnapshotAccess): Snapshot {
  return new Map(
    [...readFiles(caseFile, access).values()].flatMap(({ shared = {}, cases }) =>
      Object.entries(cases).map(([name, entry]) => [name, { ...entry, factors: withShared(entry.factors, shared) }]),
    ),
  );
}

/** By path, the main file first. Without that there is no baseline, so deleting it is enough to start again. */
function readFiles(caseFile: string, access: SnapshotAccess): Map<string, StoredSnapshot> {
  const main = snapshotPath(caseFile);
  const paths = existsSync(main) ? [main, ...addedPaths(caseFile)] : [];
  return new Map(paths.map((path) => [path, readStored(path, access)]));
}

function addedPaths(caseFile: string): string[] {
  const folder = addedFolder(caseFile);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names.sort().map((name) => join(folder, name));
}

/** Merges into what is on disk now, under a lock, so that shards and runs at the same time keep each other's entries. */
export async function updateSnapshot(
  caseFile: string,
  { outputDir, ...access }: SnapshotAccess & { outputDir: string },
  changes: { write: Snapshot; remove: readonly string[] },
): Promise<void> {
  const main = snapshotPath(caseFile);
  const locks = join(outputDir, "locks");
  mkdirSync(locks, { recursive: true });
  const { lock } = requireLazily<typeof import("proper-lockfile")>("proper-lockfile");
  const release = await lock(join(locks, digest(main)), LOCK);
  try {
    const files = readFiles(caseFile, access);
    const changed = applyChanges(files, caseFile, changes);
    const holdsCases = (path: string): boolean => Object.keys(files.get(path)?.cases ?? {}).length > 0;
    const isKept = (path: string): boolean => (path === main ? [...files.keys()].some(holdsCases) : holdsCases(path));
    for (const path of [...addedPaths(caseFile), main]) if (!isKept(path)) rmSync(path, { force: true });
    for (const path of changed) if (isKept(path)) writeAtomic(path, storedText(files.get(path)!), outputDir);
    const folder = addedFolder(caseFile);
    if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
  } finally {
    await release();
  }
}

/** Changes `files`, and gives the paths of those that must be written. */
function applyChanges(
  files: Map<string, StoredSnapshot>,
  caseFile: string,
  { write, remove }: { write: Snapshot; remove: readonly string[] },
): Set<string> {
  const main = snapshotPath(caseFile);
  const isNew = files.size === 0;
  if (isNew) files.set(main, { shared: sharedFactors([...write.values()]), cases: {} });
  const changed = new Set([...files.keys()].filter((path) => files.get(path)!.wasConflicted));
  const holdersOf = (name: string): string[] =>
    [...files.keys()].filter((path) => Object.hasOwn(files.get(path)!.cases, name));

  for (const [name, { factors, fingerprint: _digests, observed: _sent, ...entry }] of write) {
    const path = holdersOf(name).at(-1) ?? (isNew ? main : join(addedFolder(caseFile), `${fileName(name)}.json`));
    const file = files.get(path) ?? { cases: {} };
    const stored = { ...entry, factors: withoutShared(factors, file.shared ?? {}) };
    // Assigning would lose a case named `__proto__`.
    Object.defineProperty(file.cases, name, { value: stored, enumerable: true, configurable: true });
    files.set(path, file);
    changed.add(path);
  }
  for (const name of remove) {
    for (const path of holdersOf(name)) {
      delete files.get(path)!.cases[name];
      changed.add(path);
    }
  }
  return changed;
}
