import { existsSync } from "node:fs";
import { relative } from "node:path";
import { namedBaselinePath, saveNamedBaseline } from "../../results/named-baselines.ts";
import { configError } from "../../shared/errors.ts";
import { count } from "../../shared/text.ts";
import { locate, type ReadingFlags, readLastReport } from "../last-run.ts";
import { print } from "../output.ts";

export async function run([name]: [string], flags: ReadingFlags & { force?: boolean }): Promise<number> {
  const location = await locate(flags);
  const { root } = location;
  const path = namedBaselinePath(root, name);
  if (existsSync(path) && !flags.force)
    throw configError(`A baseline named "${name}" exists. Add --force to replace it.`);
  const report = readLastReport(location);
  const cases = saveNamedBaseline(location, name, report).cases.length;
  const saved = { name, file: relative(root, path), cases, leftOut: report.cases.length - cases };
  print(flags, saved, () =>
    [
      `Saved ${count(cases, "case")} of the last run as "${name}", in ${saved.file}.`,
      ...(saved.leftOut > 0 ? [`Left out ${count(saved.leftOut, "skipped or off-policy case")}.`] : []),
      `To compare a run with it: retread run --baseline ${name}`,
    ].join("\n"),
  );
  return 0;
}
