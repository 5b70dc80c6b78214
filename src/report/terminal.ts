import { caseName } from "../results/case-name.ts";
import { plainLine, plainText } from "../shared/plain-text.ts";
import { count, shorten } from "../shared/text.ts";
import { caseList, changesLine, changesOf, unexplained } from "./changes.ts";
import { firstReason, headline, marksOf } from "./case-facts.ts";
import { type CaseOutput, commandOutputsOf, outputGiven } from "./command-outputs.ts";
import { percent } from "../shared/percent.ts";
import { firstLine, runError, score, withInterval } from "./format.ts";
import { nextStep } from "./next-step.ts";
import { outcomes, runFacts } from "./run-facts.ts";
import { scoreTable } from "./score-table.ts";
import type { StoredCase, StoredReport } from "./stored-report.ts";

const LABEL_WIDTH = 13;
const MOST_LISTED = 10;
const MOST_DIFF_LINES = 14;
const OPEN_PAGE = { command: "npx retread report --open", why: "shows every step of every case" };

function row(label: string, text: string): string {
  return `${label.padStart(LABEL_WIDTH)}  ${plainLine(text)}`;
}

function notices(label: string, texts: string[]): string[] {
  const rows = texts.slice(0, MOST_LISTED).map((text) => row(label, text));
  return texts.length > MOST_LISTED ? [...rows, row("", `and ${texts.length - MOST_LISTED} more in the report`)] : rows;
}

function outputLine(output: CaseOutput): string {
  const command = shorten(firstLine(output.command), 60);
  return `${shorten(caseName(output.result), 60)}: \`${command}\` printed something else; ${outputGiven(output)}`;
}

function caseRows(result: StoredCase): string[] {
  const { baseline, failureClass } = result;
  const title = headline(result);
  const standing = baseline?.accepted ? "written to the baseline" : baseline?.state === "same" && "as in the baseline";
  const facts = [failureClass, result.expectedToFail && "expected to fail", ...marksOf(result), standing].filter(
    Boolean,
  );
  const reasons = [...new Set([firstReason(result), ...(baseline?.differences ?? [])])];
  return [
    row(title.toUpperCase(), `${shorten(caseName(result), 100)}${facts.length ? ` (${facts.join(", ")})` : ""}`),
    ...(baseline?.attribution ? [row("", `cause: ${baseline.attribution}`)] : []),
    ...reasons.slice(0, 3).flatMap((reason) => (reason ? row("", shorten(reason, 160)) : [])),
  ];
}

function changeRows(report: StoredReport): string[] {
  const changes = changesOf(report);
  if (changes.length === 0) return [];
  const rows = changes.slice(0, MOST_LISTED).flatMap(({ id, where, diff, cases }) => {
    const lines = plainText(diff).split("\n").filter(Boolean);
    return [
      row(id, `${where}, in ${caseList(cases)}`),
      ...lines.slice(0, MOST_DIFF_LINES).map((line) => row("", "") + line),
      ...(lines.length > MOST_DIFF_LINES ? [row("", "and more lines in the HTML report")] : []),
    ];
  });
  const unlisted = changes.length - MOST_LISTED;
  return [
    row("CHANGES", changesLine(changes)),
    ...rows,
    ...(unlisted > 0 ? [row("", `and ${count(unlisted, "more change")} in the report`)] : []),
  ];
}

function scoreRows({ summary, cases }: StoredReport): string[] {
  const means = Object.entries(summary.scores ?? {})
    .filter(([, estimate]) => estimate.cases > 1)
    .map(([name, estimate]) => row("", `${shorten(name, 40)}: ${withInterval(estimate, score)}`));
  return [...scoreTable(cases).map((line, index) => row(index === 0 ? "Scorers" : "", "") + line), ...means];
}

/** The summary that follows Vitest's own. It has no colour and does not end in a line break. */
export function terminalSummary(report: StoredReport, { offerPage = true } = {}): string {
  const { summary } = report;
  const listed = unexplained(report);
  const unlisted = listed.length - MOST_LISTED;
  const next = nextStep(report) ?? (offerPage && OPEN_PAGE);
  const findings = [
    ...changeRows(report),
    ...listed.slice(0, MOST_LISTED).flatMap(caseRows),
    ...(unlisted > 0 ? [row("", `and ${count(unlisted, "more case")} in the report`)] : []),
    ...notices("ERROR", summary.errors.map(runError).map(firstLine)),
    ...(summary.missing.length ? [row("MISSING", shorten(summary.missing.join(", "), 160))] : []),
    ...notices("OUTPUT", commandOutputsOf(report.cases).map(outputLine)),
    ...notices("WARNING", summary.warnings),
  ];
  const variants = (summary.variants ?? []).map(({ name, passRate, score: mean, scores, tokens }, index) => {
    const facts = [
      passRate ? withInterval(passRate, percent) : "not scored",
      mean && mean.value !== passRate?.value && `score ${score(mean.value)}`,
      ...Object.entries(scores ?? {}).map(([scorer, { value }]) => `${shorten(scorer, 40)} ${score(value)}`),
      tokens > 0 && count(tokens, "token"),
    ];
    return row(index === 0 ? "Variants" : "", `${name}: ${facts.filter(Boolean).join(", ")}`);
  });
  return [
    ...(findings.length ? [...findings, ""] : []),
    row(
      "Retread",
      `${outcomes(report)} in ${summary.mode} mode${summary.baseline ? `, against ${summary.baseline}` : ""}`,
    ),
    ...runFacts(report).map(([label, text]) => row(label, text)),
    ...scoreRows(report),
    ...variants,
    ...(next ? [row("Next", next.command), row("", `(${next.why})`)] : []),
  ].join("\n");
}
