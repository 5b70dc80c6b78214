import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { tryParseJson } from "../../../shared/json.ts";
import { countsOf, type NamedTest, type TestReport } from "../report.ts";
import { JAVASCRIPT_PROBES } from "./javascript.ts";
import { PYTHON_PROBES } from "./python.ts";

const reportSchema = z.object({
  runner: z.string(),
  hasBrokenFile: z.optional(z.boolean()),
  endedEarly: z.optional(z.boolean()),
  tests: z.array(
    z.object({
      file: z.optional(z.string()),
      groups: z.array(z.string()),
      name: z.string(),
      state: z.string(),
      isMeantToFail: z.optional(z.boolean()),
    }),
  ),
});

/**
 * Writes into `folder` the programs that have Vitest, Jest, Mocha and unittest report each test there. Gives Node's option
 * that loads them; Python needs `folder` on its path.
 */
export function writeProbes(folder: string): string {
  for (const [name, code] of Object.entries({ ...JAVASCRIPT_PROBES, ...PYTHON_PROBES })) {
    writeFileSync(join(folder, name), code);
  }
  return `--require ${JSON.stringify(join(folder, "preload.cjs"))}`;
}

/**
 * What these runners reported into `folder`. `printed` is what their output says. It gives each report its place, and is
 * all there is for a run that no probe reached, as when a script sets `NODE_OPTIONS` anew.
 */
export function readProbed(folder: string, runners: string[], printed: TestReport[], end: number): TestReport[] {
  const reports = readdirSync(folder)
    .filter((name) => name.startsWith("report-"))
    .sort()
    .flatMap((name) => reportSchema.safeParse(tryParseJson(readFileSync(join(folder, name), "utf8"))).data ?? [])
    .filter(({ runner }) => runners.includes(runner));
  if (printed.length > reports.length) return printed;
  return reports.map(({ tests: given, hasBrokenFile, endedEarly }, index) => {
    const tests = given.map(({ state, isMeantToFail, ...test }): NamedTest => {
      return { ...test, outcome: state === "failed" || (state === "passed" && !isMeantToFail) ? state : "skipped" };
    });
    const { passed, failed, skipped } = countsOf(tests);
    const meantToFail = given.filter(({ state, isMeantToFail }) => isMeantToFail && state === "passed").length;
    const counts = { passed: passed + meantToFail, failed, skipped: skipped - meantToFail, meantToFail };
    return { at: printed[index]?.at ?? end, ...counts, tests, hasBrokenFile, endedEarly, isFromFile: true };
  });
}
