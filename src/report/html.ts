import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { changesOfRun } from "../results/changes.ts";
import type { Report } from "../results/types.ts";
import { withWholeDiffs } from "../results/whole-diffs.ts";
import { urgency } from "./case-facts.ts";
import { TextPool } from "./page-texts.ts";

/** In JSON, `<` occurs only inside strings, and without it nothing can end the element. */
export function dataElement(id: string, json: string): string {
  return `<script type="application/json" id="${id}">${json.replaceAll("<", "\\u003c")}</script>\n`;
}

/** A page as it was bundled at build time, without data. */
export function builtPage(name: string): string {
  const packageRoot = dirname(createRequire(import.meta.url).resolve("vitest-retread/package.json"));
  return readFileSync(join(packageRoot, "dist", name), "utf8");
}

function detailElements(report: Report, budget: number): string {
  const cases = withWholeDiffs(report.cases, budget / 5);
  const pool = new TextPool();
  const diffs = changesOfRun(cases).map(({ id, diff }) => [id, pool.add(diff)]);
  const details = [...cases.entries()]
    .sort(([, a], [, b]) => urgency(a) - urgency(b))
    .map(([index, { trials }]) => {
      const fits = trials.reduce((sum, { detail }) => sum + detail.length, pool.size) <= budget;
      const pairs = fits ? trials.map((trial) => `[${trial.detail},${JSON.stringify(pool.addTrial(trial))}]`) : [];
      const element = dataElement(`details-${index}`, `[${pairs.join(",")}]`);
      if (fits) budget -= element.length;
      return element;
    });
  return details.join("") + dataElement("diffs", JSON.stringify(diffs)) + dataElement("texts", JSON.stringify(pool));
}

/**
 * The page that was bundled at build time, followed by its data. A case's transcripts are parsed when it is opened.
 * Past `budget` characters of them, those of the least urgent cases are left out. Long diffs may take a fifth of it.
 */
export function htmlReport(report: Report, reportJson: string, budget = 100_000_000): string {
  return builtPage("report-page.html") + dataElement("report", reportJson) + detailElements(report, budget);
}
