import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { defaultSettings } from "../executor/settings.ts";
import { holdsCases } from "../results/named-baselines.ts";
import type { Report } from "../results/types.ts";
import { configError } from "../shared/errors.ts";
import { readJson } from "../shared/files.ts";

/** The flags of a command that reads results and runs nothing. */
export interface ReadingFlags {
  root?: string;
  json?: boolean;
}

export const rootOf = ({ root = "." }: ReadingFlags): string => resolve(root);

export const lastReportPath = (root: string): string => join(defaultSettings(root).outputDir, "report.json");

export function readLastReport(root: string): Report {
  const path = lastReportPath(root);
  if (!existsSync(path)) throw configError(`There is no last run: ${path} does not exist. Run \`retread run\` first.`);
  return readReport(path, relative(root, path));
}

export function readReport(path: string, shownAs: string): Report {
  const fix = "A report is the .retread/report.json that a run writes, or what `retread run --json` prints.";
  const report = readJson(path, shownAs, fix) as Report;
  if (!holdsCases(report) || !Array.isArray(report.summary?.errors))
    throw configError(`${shownAs} is not a report.\n${fix}`);
  return report;
}
