import { dirname, join } from "node:path";
import type { Report } from "../results/types.ts";
import { writeAtomic } from "../shared/files.ts";
import { reportToGitHub } from "./github.ts";
import { htmlReport } from "./html.ts";
import { markdownReport } from "./markdown.ts";
import { storedReport } from "./stored-report.ts";

/**
 * Writes `report.json`, `report.md` and `report.html`. `root` is the folder that the cases' paths start from.
 * `annotate` is for GitHub Actions, and is false when another reporter marks the failures there.
 */
export async function writeReports(
  report: Report,
  outputDir: string,
  root = dirname(outputDir),
  annotate = true,
): Promise<void> {
  const json = JSON.stringify(storedReport(report));
  const markdown = markdownReport(report);
  writeAtomic(join(outputDir, "report.json"), `${json}\n`);
  writeAtomic(join(outputDir, "report.md"), markdown);
  writeAtomic(join(outputDir, "report.html"), htmlReport(report, json));
  reportToGitHub(report, markdown, root, annotate);
}
