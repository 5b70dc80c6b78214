import { passedChecks } from "../../results/statistics/measures.ts";
import { baselineNames, readNamedBaseline } from "../../results/named-baselines.ts";
import { configError, messageOf } from "../../shared/errors.ts";
import { locate, type ReadingFlags } from "../last-run.ts";
import { print, table } from "../output.ts";

export async function run(_args: string[], flags: ReadingFlags): Promise<number> {
  const { root } = await locate(flags);
  const problems: string[] = [];
  const baselines = baselineNames(root).flatMap((name) => {
    try {
      const { mode, cases } = readNamedBaseline(root, name);
      const passed = cases.filter(passedChecks).length;
      const models = new Set(cases.flatMap(({ trials }) => trials.flatMap(({ observed }) => observed.models)));
      return [{ name, cases: cases.length, passed, mode, models: [...models].sort() }];
    } catch (error) {
      problems.push(messageOf(error));
      return [];
    }
  });
  print(flags, baselines, () => {
    if (baselines.length + problems.length === 0)
      return "No baseline is saved. `retread baseline-save NAME` saves the last run.";
    const rows = baselines.map(({ name, cases, passed, mode, models }) => [
      name,
      `${passed}/${cases}`,
      mode,
      models.join(", "),
    ]);
    return table([["NAME", "PASSED", "MODE", "MODELS"], ...rows]);
  });
  if (problems.length > 0) throw configError(problems.join("\n"));
  return 0;
}
