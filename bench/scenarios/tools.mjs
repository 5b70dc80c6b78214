import { cpSync } from "node:fs";
import { execa } from "execa";
import { bySize } from "../support/measure.mjs";
import { wholeProcess } from "../support/project.mjs";
import { repo } from "../support/set-up.mjs";
import { smallSuite } from "../support/suites.mjs";
import { internals } from "../support/internals.mjs";

const { writeReports } = internals;

const SUITES = [1, 1000];

export function yaml(context) {
  return bySize(context, "Cases, whole process", SUITES, async (cases) => ({
    YAML: wholeProcess(await smallSuite(context, cases, "yaml")),
    TypeScript: wholeProcess(await smallSuite(context, cases)),
  }));
}

export function listCases(context) {
  return bySize(context, "Cases", SUITES, async (cases) => {
    const project = await smallSuite(context, cases);
    return { "`retread list-cases`": () => project.retread(["list-cases"]) };
  });
}

export function compare(context) {
  return bySize(context, "Cases", SUITES, async (cases) => {
    const project = await smallSuite(context, cases);
    await project.vitest();
    cpSync(project.path(".retread/report.json"), project.path("old.json"));
    return { "`retread compare`": () => project.retread(["compare", "old.json", ".retread/report.json"]) };
  });
}

export function reports(context) {
  return bySize(context, "Cases", SUITES, async (cases) => {
    const project = await smallSuite(context, cases);
    await project.vitest({ env: { SAVE_REPORT: "whole-report.json" } });
    const report = project.json("whole-report.json");
    return { "Writing the JSON, Markdown and HTML reports": () => writeReports(report, project.path(".retread")) };
  });
}

/** A benchmark that is a script of its own. */
export const script = (file) => async () => {
  const { stdout } = await execa(process.execPath, [`bench/${file}`], { cwd: repo });
  return [["```text", stdout, "```"].join("\n")];
};
