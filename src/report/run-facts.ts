import { count, integer } from "../shared/text.ts";
import { LEVELS } from "../verify/levels.ts";
import type { VerificationLevel } from "../verify/types.ts";
import { marksOf } from "./case-facts.ts";
import { percent } from "../shared/percent.ts";
import { score, withInterval } from "./format.ts";
import type { StoredReport } from "./stored-report.ts";

const VERIFIED: Record<VerificationLevel, string> = {
  compiled: "checked by a program",
  "external-verifier": "checked by an independent judge",
  vote: "checked by a vote",
  "model-self": "checked by the agent itself",
  none: "not verified",
};

/** "3 passed, 1 failed", without the zeros. */
function tally(amounts: Record<string, number | undefined>): string {
  return Object.entries(amounts)
    .flatMap(([label, amount]) => (amount ? [`${integer(amount)} ${label}`] : []))
    .join(", ");
}

export function outcomes({ summary: { passed, failed, errored, skipped } }: StoredReport): string {
  return tally({ passed, failed, errored, skipped }) || "no case ran";
}

function baselineChange({ summary, cases }: StoredReport): string {
  const states = cases.flatMap((result) => result.baseline ?? []);
  const having = (state: string): number => states.filter((baseline) => baseline.state === state).length;
  const accepted = states.filter((baseline) => baseline.accepted).length;
  const change = [
    summary.regressions ? count(summary.regressions, "regression") : "",
    summary.improvements ? count(summary.improvements, "improvement") : "",
    tally({ changed: having("changed"), new: having("new"), same: having("same"), missing: summary.missing.length }),
  ];
  return change.filter(Boolean).join(", ") + (accepted ? ` (${integer(accepted)} written)` : "");
}

/** "2 cases checked by a program, 5 not verified", or nothing if no case was verified. */
function verification({ summary: { verificationLevels } }: StoredReport): string {
  const levels = LEVELS.filter((level) => verificationLevels[level]);
  if (levels.every((level) => level === "none")) return "";
  const amount = (cases: number, index: number): string => (index === 0 ? count(cases, "case") : integer(cases));
  return levels.map((level, index) => `${amount(verificationLevels[level]!, index)} ${VERIFIED[level]}`).join(", ");
}

/** A count of the tokens spent, which says so if calls went uncounted or traffic unseen. */
export function spentText(tokens: number, uncounted: unknown, unseen: unknown, format = integer): string {
  if (unseen) return tokens > 0 ? `unknown (at least ${format(tokens)})` : "unknown";
  return `${uncounted ? "at least " : ""}${format(tokens)}`;
}

/** The run in labelled lines, which hold no text from a case or a model. */
export function runFacts(report: StoredReport): [label: string, text: string][] {
  const { summary, cases } = report;
  const marks: Record<string, number> = {};
  for (const mark of cases.flatMap(marksOf)) marks[mark] = (marks[mark] ?? 0) + 1;
  const k = summary.passHatK.length;
  const [atK, hatK] = [summary.passAtK[k - 1] ?? 0, summary.passHatK[k - 1] ?? 0];
  const scored = summary.score && summary.score.value !== summary.passRate?.value ? summary.score : undefined;
  const spent = spentText(summary.tokensSpent, summary.uncountedCalls, summary.unseenTrials);
  const facts: [string, string][] = [
    ["Failures", tally(summary.failureClasses)],
    ["Pass rate", summary.passRate && summary.passRate.cases > 1 ? withInterval(summary.passRate, percent) : ""],
    ["Score", scored && scored.cases > 1 ? withInterval(scored, score) : ""],
    [
      "Trials",
      k > 1
        ? `pass@${k} ${percent(atK)}, pass^${k} ${percent(hatK)} over ${count(summary.casesAtK[k - 1] ?? 0, "case")}`
        : "",
    ],
    ["Verification", verification(report)],
    ["Marked", tally(marks)],
    ["Baseline", baselineChange(report)],
    ["Tokens", `${spent} spent, ${integer(summary.tokensSaved)} saved by replay`],
    [
      "Unseen",
      summary.unseenTrials ? `traffic that could not be read, in ${count(summary.unseenTrials, "trial")}` : "",
    ],
    ["Uncounted", summary.uncountedCalls ? `${count(summary.uncountedCalls, "billed call")} without token counts` : ""],
  ];
  return facts.filter(([, text]) => text !== "");
}
