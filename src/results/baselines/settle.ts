import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { messageOf, RetreadError } from "../../shared/errors.ts";
import { count, shorten } from "../../shared/text.ts";
import { caseName } from "../case-name.ts";
import { readNamedBaseline } from "../named-baselines.ts";
import type { CaseResult, Summary } from "../types.ts";
import { toEntry } from "./entry.ts";
import { caseFileOf, readSnapshot, type Snapshot, updateSnapshot } from "./snapshot-file.ts";

export interface FinishedRun {
  root: string;
  outputDir: string;
  cases: readonly CaseResult[];
  /** For each case file that loaded, by relative path: whether a baseline entry still has a case there. */
  claims: ReadonlyMap<string, (name: string) => boolean>;
}

export interface Settled extends Pick<Summary, "missing" | "warnings" | "errors"> {
  /** The case files, absolute, whose baselines `-u` would change. */
  outdated: string[];
}

/** Writes the accepted results, and finds the entries that no case claims. `removeObsolete` deletes those. */
export async function settleSnapshots(
  { root, outputDir, cases, claims }: FinishedRun,
  {
    orphans,
    removeObsolete,
    settlesConflicts,
  }: { orphans: readonly string[]; removeObsolete: boolean; settlesConflicts: boolean },
): Promise<Settled> {
  const settled: Settled = { missing: [], warnings: [], errors: [], outdated: [] };
  const accepted = new Map<string, Snapshot>();
  const outdated = new Set<string>();
  for (const result of cases) {
    const { file, baseline } = result;
    if (baseline?.accepted)
      accepted.set(file, (accepted.get(file) ?? new Map()).set(caseName(result), toEntry(result)));
    else if (baseline?.differences.length) outdated.add(file);
  }
  const removed: string[] = [];
  const files = new Set([...claims.keys(), ...accepted.keys(), ...orphans]);
  for (const file of files) {
    const path = join(root, file);
    const isClaimed = claims.get(file) ?? (() => !orphans.includes(file));
    const obsolete = storedNames(path, root).filter((name) => !isClaimed(name));
    const remove = removeObsolete ? obsolete : [];
    if (!removeObsolete && obsolete.length > 0 && claims.has(file)) outdated.add(file);
    if (!removeObsolete) settled.missing.push(...obsolete);
    const maySettle = settlesConflicts && cases.some((result) => result.file === file && result.baseline);
    if (!accepted.has(file) && remove.length === 0 && !maySettle) continue;
    try {
      await updateSnapshot(
        path,
        { root, outputDir, settlesConflicts },
        { write: accepted.get(file) ?? new Map(), remove },
      );
      removed.push(...remove);
    } catch (error) {
      const failureClass = error instanceof RetreadError ? error.failureClass : "inconclusive";
      settled.errors.push({ failureClass, message: `The baseline of ${file} was not written: ${messageOf(error)}` });
    }
  }
  if (removed.length > 0) {
    settled.warnings.push(`Removed ${count(removed.length, "obsolete baseline")}: ${shorten(removed.join(", "), 120)}`);
  }
  if (settled.missing.length > 0) {
    settled.warnings.push(`No case is left for ${count(settled.missing.length, "obsolete baseline")}. Remove with -u.`);
  }
  return { ...settled, outdated: [...outdated].map((file) => join(root, file)) };
}

/** The case files, relative, that are gone while their baselines are still there. */
export async function findOrphans(root: string, ignore: readonly string[]): Promise<string[]> {
  const { glob } = await import("tinyglobby");
  const snapshots = await glob("**/__baselines__/*.json", { cwd: root, ignore, absolute: true });
  return snapshots
    .map(caseFileOf)
    .filter((file) => !existsSync(file))
    .map((file) => relative(root, file))
    .sort();
}

/** The cases of a named baseline that no longer exist. One whose file was not loaded in this run may well exist. */
export function missingFromNamed({ root, claims }: FinishedRun, name: string): string[] {
  const claimants = [...claims.values()];
  return readNamedBaseline(root, name)
    .cases.filter((saved) => !(claims.get(saved.file)?.(caseName(saved)) ?? existsSync(join(root, saved.file))))
    .map(caseName)
    .filter((saved) => !claimants.some((isClaimed) => isClaimed(saved)));
}

/** A file that cannot be read has already failed its cases, or else is another tool's. */
function storedNames(caseFile: string, root: string): string[] {
  try {
    return [...readSnapshot(caseFile, { root }).keys()];
  } catch {
    return [];
  }
}
