import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { settingsOf } from "../executor/settings.ts";
import type { RunSettings } from "../executor/settings.ts";
import { holdsCases } from "../results/named-baselines.ts";
import type { Report } from "../results/types.ts";
import { configError } from "../shared/errors.ts";
import { readJson } from "../shared/files.ts";
import type { ProjectOptions } from "../vitest/node-api.ts";
import { withStdoutKept } from "./output.ts";

/** The flags of a command that reads results and runs nothing. */
export interface ReadingFlags extends Omit<ProjectOptions, "files"> {
  json?: boolean;
}

export type Location = Pick<RunSettings, "root" | "outputDir" | "cassettesDir">;

export const rootOf = ({ root = "." }: ReadingFlags): string => resolve(root);

/** Where the project's results are, which its configuration may choose. */
export async function locate({ root, config, project }: ReadingFlags): Promise<Location> {
  const [{ projectSettings }, { checkOptions }] = await Promise.all([
    import("../vitest/node-api.ts"),
    import("./run-options.ts"),
  ]);
  const settings = await withStdoutKept(() => projectSettings(checkOptions({ root, config, project })));
  return settings ?? settingsOf(rootOf({ root }));
}

export const lastReportPath = ({ outputDir }: Location): string => join(outputDir, "report.json");

export function readLastReport(location: Location): Report {
  const path = lastReportPath(location);
  if (!existsSync(path)) throw configError(`There is no last run: ${path} does not exist. Run \`retread run\` first.`);
  return readReport(path, relative(".", path));
}

export function readReport(path: string, shownAs: string): Report {
  const fix = "A report is the .retread/report.json that a run writes, or what `retread run --json` prints.";
  const report = readJson(path, shownAs, fix) as Report;
  if (!holdsCases(report) || !Array.isArray(report.summary?.errors))
    throw configError(`${shownAs} is not a report.\n${fix}`);
  return report;
}
