import { existsSync, statSync } from "node:fs";
import { compare, type Entrant } from "../../results/compare.ts";
import { baselineNames, readNamedBaseline } from "../../results/named-baselines.ts";
import type { CaseResult } from "../../results/types.ts";
import { configError } from "../../shared/errors.ts";
import { comparisonText } from "../comparison-text.ts";
import { lastReportPath, locate, type ReadingFlags, readLastReport, readReport } from "../last-run.ts";
import { print } from "../output.ts";

export async function run(names: string[], flags: ReadingFlags): Promise<number> {
  const comparison = compare(await entrantsOf(names, flags));
  print(flags, comparison, () => comparisonText(comparison));
  return comparison.pairings.some(({ verdict }) => verdict === "not comparable") ? 2 : 0;
}

async function entrantsOf(names: string[], flags: ReadingFlags): Promise<[Entrant, ...Entrant[]]> {
  if (names.length > 1 && names.every((name) => name.endsWith(".json") && isFile(name))) {
    return names.map(fileEntrant) as [Entrant, ...Entrant[]];
  }
  const location = await locate(flags);
  const { root } = location;
  const lastRun = names.length < 2 || existsSync(lastReportPath(location)) ? readLastReport(location).cases : [];
  const variants = [...new Set(lastRun.flatMap(({ variant }) => variant ?? []))];
  const [first, ...others] = (names.length > 0 ? names : variants).map((name) =>
    entrantOf(name, root, lastRun, variants),
  );
  if (first && others.length > 0) return [first, ...others];
  if (first && !variants.includes(first.name)) return [first, { name: "the last run", cases: lastRun }];
  throw configError(`Name two results to compare, as in \`retread compare A B\`. ${choices(variants, root)}`);
}

function entrantOf(name: string, root: string, lastRun: CaseResult[], variants: string[]): Entrant {
  const [, kind, bare = name] = /^(variant|baseline):(.+)$/.exec(name) ?? [];
  const isVariant = kind !== "baseline" && variants.includes(bare);
  const isBaseline = kind !== "variant" && baselineNames(root).includes(bare);
  if (isVariant && isBaseline) {
    throw configError(`"${name}" is both a variant and a named baseline. Write variant:${name} or baseline:${name}.`);
  }
  if (isVariant) {
    return { name, cases: lastRun.flatMap(({ variant, ...result }) => (variant === bare ? [result] : [])) };
  }
  if (isBaseline) return { name, cases: readNamedBaseline(root, bare).cases };
  if (isFile(name)) return fileEntrant(name);
  throw configError(
    `"${name}" is not a variant of the last run, a named baseline or a report file. ${choices(variants, root)}`,
  );
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
}

function fileEntrant(path: string): Entrant {
  return { name: path, cases: readReport(path, path).cases };
}

function choices(variants: string[], root: string): string {
  return `Variants: ${variants.join(", ") || "none"}. Named baselines: ${baselineNames(root).join(", ") || "none"}.`;
}
