import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Report } from "../results/types.ts";

/** In JSON, `<` occurs only inside strings, and without it nothing can end the element. */
function dataElement(id: string, json: string): string {
  return `<script type="application/json" id="${id}">${json.replaceAll("<", "\\u003c")}</script>\n`;
}

/** The page that was bundled at build time, followed by its data. A case's transcripts are parsed when it is opened. */
export function htmlReport(report: Report, reportJson: string): string {
  const packageRoot = dirname(createRequire(import.meta.url).resolve("vitest-retread/package.json"));
  const details = report.cases.map(({ trials }, index) =>
    dataElement(`details-${index}`, `[${trials.map((trial) => trial.detail || "null").join(",")}]`),
  );
  return (
    readFileSync(join(packageRoot, "dist/report-page.html"), "utf8") +
    dataElement("report", reportJson) +
    details.join("")
  );
}
