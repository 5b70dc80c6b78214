import { caseName } from "../results/case-name.ts";
import { namedScore, scoreNames } from "../results/statistics/named-scores.ts";
import type { CaseResult, Report, Summary } from "../results/types.ts";
import { codeBlock, codeCell, codeSpan, table } from "../shared/markdown-text.ts";
import { count, integer, shorten } from "../shared/text.ts";
import { headline, levelOf, marksOf, urgency } from "./case-facts.ts";
import { caseList, changesOf, unexplained } from "./changes.ts";
import { type CaseOutput, commandOutputsOf, outputGiven } from "./command-outputs.ts";
import { percent } from "../shared/percent.ts";
import { runError, score, withInterval } from "./format.ts";
import { nextStep } from "./next-step.ts";
import { outcomes, runFacts } from "./run-facts.ts";
import { scoreCell } from "./score-table.ts";

// The sections' budgets add up to less than the 65,536 characters of a GitHub comment. The changes share that of the findings.
const BUDGET = { changes: 10_000, findings: 30_000, cases: 15_000, list: 3_000, scorers: 1_500 };
const MOST_SCORER_COLUMNS = 12;

/** Renders items until `budget` characters are used, and says how many were left out. */
function within<T>(budget: number, items: T[], render: (item: T) => string): { shown: string[]; rest: string } {
  const shown: string[] = [];
  for (const item of items) {
    const text = render(item);
    budget -= text.length + 2;
    if (budget < 0) break;
    shown.push(text);
  }
  const left = items.length - shown.length;
  return { shown, rest: left > 0 ? `And ${integer(left)} more in \`report.html\`.` : "" };
}

function section<T>(title: string, budget: number, items: T[], render: (item: T) => string): string[] {
  const { shown, rest } = within(budget, items, render);
  return items.length > 0 ? [`### ${title}`, ...shown, rest] : [];
}

function name(result: CaseResult): string {
  return shorten(caseName(result), 200);
}

function finding(result: CaseResult): string {
  const { baseline, message, file, line } = result;
  const facts = [
    codeSpan(line ? `${file}:${line}` : file),
    result.failureClass,
    result.verificationLevel !== "none" && `verification: ${result.verificationLevel}`,
    ...marksOf(result),
    baseline?.accepted && "accepted as the baseline",
  ];
  const differences = (baseline?.differences ?? []).filter((difference) => !message?.includes(difference));
  const explanation = [...differences, message ?? ""].join("\n").trim();
  return [
    `#### ${headline(result)}: ${codeSpan(name(result))}`,
    facts.filter(Boolean).join(" · "),
    baseline?.attribution && `Cause: ${codeSpan(baseline.attribution)}`,
    explanation && codeBlock(shorten(explanation, 2_000)),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function change({ id, where, diff, cases }: Summary["changes"][number]): string {
  return [
    `#### ${codeSpan(id)}: ${codeSpan(shorten(where, 200))}`,
    `In ${codeSpan(caseList(cases))}`,
    codeBlock(shorten(diff, 3_000)),
  ].join("\n\n");
}

function commandOutput(output: CaseOutput): string {
  const text = [`$ ${shorten(output.command, 200)}`, shorten(output.diff, 600), `(${outputGiven(output)})`].join("\n");
  return `${codeSpan(shorten(caseName(output.result), 200))}\n\n${codeBlock(text)}`;
}

function scorerCell(scorer: string): string {
  return codeCell(shorten(scorer, 60));
}

function scorerTable({ summary: { scores = {} } }: Report): string[] {
  const { shown, rest } = within(
    BUDGET.scorers,
    Object.entries(scores),
    ([scorer, estimate]) => `${scorerCell(scorer)} | ${withInterval(estimate, score)}`,
  );
  const rows = shown.map((cells) => [cells]);
  return shown.length ? ["### Scorers", table(["Scorer", "Mean"], rows), rest] : [];
}

function caseTable(cases: CaseResult[]): string[] {
  const scorers = scoreNames(cases).slice(0, MOST_SCORER_COLUMNS);
  const { shown, rest } = within(
    BUDGET.cases,
    cases.toSorted((a, b) => urgency(a) - urgency(b)),
    (result) =>
      [
        codeCell(name(result)),
        [result.status, ...marksOf(result)].join(", "),
        `${result.trials.filter((trial) => trial.status === "passed").length}/${result.trials.length}`,
        result.score === undefined ? "" : score(result.score),
        ...scorers.map((scorer) => scoreCell(result, scorer)),
        levelOf(result),
        result.baseline?.state ?? "",
      ].join(" | "),
  );
  const head = ["Case", "Outcome", "Trials passed", "Score", ...scorers.map(scorerCell), "Verification", "Baseline"];
  const rows = table(
    head,
    shown.map((cells) => [cells]),
  );
  return cases.length ? [`<details><summary>${count(cases.length, "case")}</summary>`, rows, rest, "</details>"] : [];
}

function variantTable({ summary: { variants = [] } }: Report): string[] {
  const scorers = scoreNames(variants).slice(0, MOST_SCORER_COLUMNS);
  const { shown, rest } = within(BUDGET.list, variants, (variant) =>
    [
      codeCell(shorten(variant.name, 100)),
      variant.passRate ? withInterval(variant.passRate, percent) : "",
      variant.score ? score(variant.score.value) : "",
      ...scorers.map((scorer) => namedScore(variant, scorer)).map((mean) => (mean ? score(mean.value) : "")),
      integer(variant.tokens),
    ].join(" | "),
  );
  const rows = shown.map((cells) => [cells]);
  return variants.length
    ? ["### Variants", table(["Variant", "Pass rate", "Score", ...scorers.map(scorerCell), "Tokens"], rows), rest]
    : [];
}

/** The run as GitHub-flavoured Markdown, short enough for a pull request comment. */
export function markdownReport(report: Report): string {
  const { summary, cases } = report;
  const next = nextStep(report);
  const against = summary.baseline ? `, against ${codeSpan(shorten(summary.baseline, 100))}` : "";
  const facts = [["Mode", summary.mode + against], ...runFacts(report)];
  const changes = section("Changes to the requests", BUDGET.changes, changesOf(report), change);
  const blocks = [
    `## ${summary.exitCode === 0 ? "✅" : "❌"} Retread: ${outcomes(report)}`,
    facts.map(([label, text]) => `- **${label}:** ${text}`).join("\n"),
    ...changes,
    ...section("What changed or failed", BUDGET.findings - changes.join("").length, unexplained(report), finding),
    ...section("Errors outside any case", BUDGET.list, summary.errors, (error) =>
      codeBlock(shorten(runError(error), 1_000)),
    ),
    ...section("In the baseline, but gone", BUDGET.list, summary.missing, (id) => `- ${codeSpan(shorten(id, 200))}`),
    ...section("Warnings", BUDGET.list, summary.warnings, (warning) => codeBlock(shorten(warning, 1_000))),
    ...section("Commands that printed something else", BUDGET.list, commandOutputsOf(cases), commandOutput),
    ...scorerTable(report),
    ...variantTable(report),
    ...caseTable(cases),
    next && `Next: ${codeSpan(next.command)} (${next.why})`,
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
