import { appendFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { caseName } from "../results/case-name.ts";
import type { Report } from "../results/types.ts";
import { plainLine, plainText } from "../shared/plain-text.ts";
import { shorten } from "../shared/text.ts";
import { headline, noteworthy } from "./case-facts.ts";

/** GitHub shows ten annotations of each level for a step. */
const MOST_ANNOTATIONS = 10;

function annotation(properties: Record<string, string | number | undefined>, message: string): string {
  const written = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${plainLine(String(value)).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  return `::error ${written.join(",")}::${plainText(shorten(message, 4_000)).replace(/[%\n]/g, encodeURIComponent)}\n`;
}

/** In GitHub Actions, adds the job summary and marks each failing case at its line. */
export function reportToGitHub(report: Report, markdown: string, root: string, annotate: boolean): void {
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY, GITHUB_WORKSPACE = root } = process.env;
  if (GITHUB_ACTIONS !== "true") return;
  if (GITHUB_STEP_SUMMARY) appendFileSync(GITHUB_STEP_SUMMARY, `\n${markdown}`);
  if (!annotate || report.summary.exitCode === 0) return;
  const annotations = noteworthy(report.cases)
    .filter((result) => result.status !== "passed")
    .slice(0, MOST_ANNOTATIONS)
    .map((result) => {
      const file = relative(GITHUB_WORKSPACE, resolve(root, result.file)).replaceAll("\\", "/");
      const title = shorten(`Retread ${headline(result)}: ${caseName(result)}`, 200);
      const cause = result.baseline?.attribution ? `Cause: ${result.baseline.attribution}\n` : "";
      return annotation({ file, line: result.line, title }, cause + (result.message ?? result.status));
    });
  // The runner reads commands from both streams, and standard output may be carrying JSON.
  process.stderr.write(annotations.join(""));
}
