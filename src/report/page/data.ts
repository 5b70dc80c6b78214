import type { Briefing, TrialDetail } from "../../executor/types.ts";
import { caseName } from "../../results/case-name.ts";
import { tokensOf } from "../../results/statistics/measures.ts";
import { scoreNames } from "../../results/statistics/named-scores.ts";
import type { Summary } from "../../results/types.ts";
import { type Headline, type Mark, firstReason, headline, levelOf, marksOf } from "../case-facts.ts";
import { changesOf } from "../changes.ts";
import type { PageTexts, TextId, TrialTexts } from "../page-texts.ts";
import type { StoredCase, StoredReport } from "../stored-report.ts";
import { embedded } from "./embedded.ts";

/** A case with what the lists and charts need of it worked out once. */
export interface Row extends StoredCase {
  index: number;
  name: string;
  /** A known failure is one that the baseline holds just so. */
  headline: Headline | "known failure";
  /** Why it is noteworthy, in one line. */
  reason: string;
  changes: Summary["changes"];
  level: string;
  marks: Mark[];
  steps: number;
  /** Missing when the count of any trial is unknown. */
  tokens?: number;
}

/** All that the page holds of one trial's run. */
export interface Transcript extends TrialDetail, Omit<TrialTexts<string>, "briefings"> {
  briefings: (Briefing & { step: number })[];
}

export const report = embedded<StoredReport>("report");

const changesByCase = new Map<string, Summary["changes"]>();
for (const change of changesOf(report)) {
  for (const name of change.cases) changesByCase.set(name, [...(changesByCase.get(name) ?? []), change]);
}

function isKnownFailure({ status, baseline, failureClass }: StoredCase): boolean {
  return status === "failed" && baseline?.state === "same" && failureClass !== "divergence";
}

function reasonOf(result: StoredCase, changes: Summary["changes"]): string {
  if (result.failureClass !== "divergence" || changes.length === 0) return firstReason(result);
  return `Differs from its recording in ${changes.map(({ where }) => where).join(", and in ")}`;
}

export const rows: Row[] = report.cases.map((result, index) => {
  const name = caseName(result);
  const changes = changesByCase.get(name) ?? [];
  return {
    ...result,
    index,
    name,
    headline: isKnownFailure(result) ? "known failure" : headline(result),
    reason: reasonOf(result, changes),
    changes,
    level: levelOf(result),
    marks: marksOf(result),
    steps: result.trials.reduce((sum, trial) => sum + trial.steps, 0),
    tokens: result.trials.length > 0 ? tokensOf(result) : undefined,
  };
});

export const scorers = scoreNames(rows);

export function findRow(id: string | undefined, variant: string | undefined): Row | undefined {
  return rows.find((row) => row.id === id && row.variant === variant);
}

export function passedTrials(row: Row): number {
  return row.trials.filter((trial) => trial.status === "passed").length;
}

let pool: PageTexts | undefined;

function textOf(id: TextId): string {
  const { texts, paragraphs } = (pool ??= embedded<PageTexts>("texts"));
  return texts[id]!.map((index) => paragraphs[index]).join("\n\n");
}

const diffs = new Map(embedded<[string, TextId][]>("diffs"));

/** A change's diff with every place at which it was found. */
export function wholeDiff({ id, diff }: Summary["changes"][number]): string {
  return diffs.has(id) ? textOf(diffs.get(id)!) : diff;
}

/** The transcript of each of a case's trials, or none when the page had no room for them. */
export function transcriptsOf(row: Row): Transcript[] {
  return embedded<[TrialDetail, TrialTexts][]>(`details-${row.index}`).map(
    ([detail, { briefings, changes, divergence }]) => ({
      ...detail,
      briefings: briefings.map(({ step, instructions, tools }) => ({
        step,
        instructions: textOf(instructions),
        tools: JSON.parse(textOf(tools)) as Briefing["tools"],
      })),
      changes: changes.map((change) => ({ ...change, diff: textOf(change.diff) })),
      divergence: divergence && {
        ...divergence,
        recorded: textOf(divergence.recorded),
        current: textOf(divergence.current),
      },
    }),
  );
}
