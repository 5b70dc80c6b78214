import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { digest } from "../../shared/digest.ts";
import { configError } from "../../shared/errors.ts";
import { readJson, writeAtomic } from "../../shared/files.ts";
import { isObject, type Json } from "../../shared/json.ts";
import { requireLazily } from "../../shared/lazy.ts";
import type { Factors } from "../attribution/factors.ts";
import type { BaselineEntry } from "./entry.ts";
import { isFactors, type OwnFactors, sharedFactors, withoutShared, withShared } from "./shared-factors.ts";

const FORMAT_VERSION = 2;
/** A killed run leaves its lock behind. The retries outlast `stale`, after which that lock is taken over. */
const LOCK = { realpath: false, stale: 5000, retries: { retries: 300, minTimeout: 20, maxTimeout: 100 } };

/** The entries of one case file, by case name. */
export type Snapshot = Map<string, BaselineEntry>;

type StoredEntry = Omit<BaselineEntry, "factors" | "observed"> & { factors?: OwnFactors };

interface StoredSnapshot {
  /** Set when the file is made and never changed, so that an entry means the same on every branch that it is merged into. */
  shared?: Factors;
  cases: Record<string, StoredEntry>;
}

export function snapshotPath(caseFile: string): string {
  return join(dirname(caseFile), "__baselines__", `${basename(caseFile)}.json`);
}

export function caseFileOf(snapshot: string): string {
  return join(dirname(dirname(snapshot)), basename(snapshot, ".json"));
}

/** Empty when the case file has no baseline yet. */
export function readSnapshot(caseFile: string, root: string): Snapshot {
  const { shared = {}, cases = {} } = readStored(snapshotPath(caseFile), root) ?? {};
  return new Map(
    Object.entries(cases).map(([name, entry]) => [name, { ...entry, factors: withShared(entry.factors, shared) }]),
  );
}

function readStored(path: string, root: string): StoredSnapshot | undefined {
  if (!existsSync(path)) return undefined;
  const shownAs = relative(root, path);
  const fix = "Restore it from version control, or delete it and run with -u to write it again.";
  const content = readJson(path, shownAs, fix);
  if (isObject(content) && Number(content.formatVersion) > FORMAT_VERSION) {
    throw configError(`${shownAs} was written by a newer Retread. Update vitest-retread to read it.`);
  }
  const isKnown = isObject(content) && (content.formatVersion === 1 || content.formatVersion === FORMAT_VERSION);
  if (!isKnown || !isObject(content.cases) || !isFactors(content.shared)) {
    throw configError(`${shownAs} is not a baseline.\n${fix}`);
  }
  const damaged = Object.entries(content.cases).find(([, entry]) => !isEntry(entry));
  if (damaged) throw configError(`${shownAs} has a damaged entry for "${damaged[0]}".\n${fix}`);
  return content as unknown as StoredSnapshot;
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
    const stored: StoredSnapshot = readStored(path, root) ?? {
      shared: sharedFactors([...changes.write.values()]),
      cases: {},
    };
    const { shared } = stored;
    const entries = new Map(Object.entries(stored.cases));
    for (const [name, { factors, fingerprint: _digests, observed: _sent, ...entry }] of changes.write) {
      entries.set(name, { ...entry, factors: withoutShared(factors, shared ?? {}) });
    }
    for (const name of changes.remove) entries.delete(name);
    const cases = Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
    if (entries.size === 0) rmSync(path, { force: true });
    else writeAtomic(path, `${JSON.stringify({ formatVersion: FORMAT_VERSION, shared, cases }, null, 2)}\n`, outputDir);
  } finally {
    await release();
  }
}

function isEntry(entry: Json | undefined): boolean {
  if (!isObject(entry) || !Array.isArray(entry.trials) || typeof entry.score !== "number") return false;
  return (
    (entry.outcome === "passed" || entry.outcome === "failed") &&
    isFactors(entry.factors) &&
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
