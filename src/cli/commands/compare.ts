import { existsSync, statSync } from "node:fs";
import { compare, type Entrant } from "../../results/compare.ts";
import { baselineNames, readNamedBaseline } from "../../results/named-baselines.ts";
import type { CaseResult } from "../../results/types.ts";
import { configError } from "../../shared/errors.ts";
import { comparisonText } from "../comparison-text.ts";
import { lastReportPath, type ReadingFlags, readLastReport, readReport, rootOf } from "../last-run.ts";
import { print } from "../output.ts";

export async function run(names: string[], flags: ReadingFlags): Promise<number> {
  const comparison = compare(entrantsOf(names, rootOf(flags)));
  print(flags, comparison, () => comparisonText(comparison));
  return comparison.pairings.some(({ verdict }) => verdict === "not comparable") ? 2 : 0;
}

function entrantsOf(names: string[], root: string): [Entrant, ...Entrant[]] {
  const lastRun = names.length < 2 || existsSync(lastReportPath(root)) ? readLastReport(root).cases : [];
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
  if (statSync(name, { throwIfNoEntry: false })?.isDirectory() === false)
    return { name, cases: readReport(name, name).cases };
  throw configError(
    `"${name}" is not a variant of the last run, a named baseline or a report file. ${choices(variants, root)}`,
  );
}

function choices(variants: string[], root: string): string {
  return `Variants: ${variants.join(", ") || "none"}. Named baselines: ${baselineNames(root).join(", ") || "none"}.`;
}
