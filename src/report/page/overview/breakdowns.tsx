import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { isJudged } from "../../../results/statistics/measures.ts";
import { passAtEachK, type Tally } from "../../../results/statistics/pass-at-k.ts";
import { count, integer } from "../../../shared/text.ts";
import { percent } from "../../../shared/percent.ts";
import { score } from "../../format.ts";
import { type Row, report, rows } from "../data.ts";
import { LEVEL_MEANINGS, compact, dollars } from "../labels.ts";
import { Card } from "../parts.tsx";
import { caseLink, link } from "../route.ts";
import { Bars, Lines, type Series } from "./charts.tsx";

const { summary } = report;
const MOST_BARS = 10;
const MOST_LINES = 6;

export function FailureClasses(): VNode {
  const bars = Object.entries(summary.failureClasses)
    .filter(([, value]) => value > 0)
    .map(([label, value]) => ({
      label,
      value,
      text: integer(value),
      href: link("cases", { class: label }),
      tone: "bad",
    }))
    .sort((a, b) => b.value - a.value);
  return <Card title="Failure classes">{bars.length ? <Bars bars={bars} /> : <p class="empty">No failures</p>}</Card>;
}

export function VerificationLevels(): VNode {
  const ran = rows.filter(({ status }) => status !== "skipped");
  const levels = { ...LEVEL_MEANINGS, "not reached": "The run ended before its checks" };
  const bars = Object.entries(levels).map(([label, hint]) => {
    const value = ran.filter(({ level }) => level === label).length;
    const tone = label === "none" || label === "not reached" ? "quiet" : undefined;
    return { label, hint, value, tone, text: integer(value), href: link("cases", { level: label }) };
  });
  return (
    <Card title="Verification levels" note="strongest evidence first">
      <Bars bars={bars} />
      <p class="note">“none” means that no verifier checked the result. The case's own assertions still count.</p>
    </Card>
  );
}

const tallies = rows.map(({ trials }) => ({
  judged: trials.filter(isJudged).length,
  passed: trials.filter(({ status }) => status === "passed").length,
}));
const withTrials = (least: number): Tally[] => tallies.filter(({ judged }) => judged >= least);

/** Every point of a curve rests on the same cases, or its slope would show their difference and not that of k. */
export function Reliability(): VNode | null {
  const counts = [...new Set(withTrials(2).map(({ judged }) => judged))].sort((a, b) => a - b);
  const trialsAt = (least: number): number => least * withTrials(least).length;
  const [k, setK] = useState(counts.toSorted((a, b) => trialsAt(b) - trialsAt(a))[0]);
  if (k === undefined || summary.passHatK.length < 2) return null;
  const { passHatK, passAtK } = passAtEachK(withTrials(k));
  const series = [
    { name: "pass^k: all k trials pass", values: passHatK.slice(0, k) },
    { name: "pass@k: at least one does", values: passAtK.slice(0, k) },
  ];
  const over = (least: number): string =>
    `over the ${count(withTrials(least).length, "case")} with ${least} trials or more`;
  const choice = (
    <select aria-label="Cases" value={k} onChange={(event) => setK(Number(event.currentTarget.value))}>
      {counts.map((least) => (
        <option value={least}>{over(least)}</option>
      ))}
    </select>
  );
  return (
    <Card title="Reliability over trials" note={counts.length > 1 ? choice : over(k)}>
      <Lines series={series} axis="k" format={percent} />
    </Card>
  );
}

function meanByIteration(row: Row): Series {
  const runs = row.trials.map((trial) => trial.iterationScores ?? []);
  const values = Array.from({ length: Math.max(0, ...runs.map((run) => run.length)) }, (_, index) => {
    const scores = runs.flatMap((run) => run[index] ?? []);
    return scores.length ? scores.reduce((sum, value) => sum + value) / scores.length : null;
  });
  return { name: row.marks.length ? `${row.name} (${row.marks.join(", ")})` : row.name, values };
}

export function Iterations(): VNode | null {
  const loops = rows.filter((row) => row.trials.some((trial) => trial.iterationScores?.length));
  if (loops.length === 0) return null;
  const note = loops.length > MOST_LINES ? `the first ${MOST_LINES} of ${count(loops.length, "loop")}` : undefined;
  return (
    <Card title="Score by loop iteration" note={note}>
      <Lines series={loops.slice(0, MOST_LINES).map(meanByIteration)} axis="iteration" format={score} />
    </Card>
  );
}

const MEASURES = {
  tokens: { title: "Tokens by case", of: (row: Row) => row.tokens, format: compact },
  cost: { title: "Cost by case", of: (row: Row) => row.costUsd, format: dollars },
};

export function Largest({ measure }: { measure: keyof typeof MEASURES }): VNode | null {
  const { title, of, format } = MEASURES[measure];
  const known = rows.flatMap((row) => {
    const value = of(row);
    return value === undefined ? [] : { row, value };
  });
  const total = known.reduce((sum, { value }) => sum + value, 0);
  if (total === 0) return null;
  const bars = known
    .sort((a, b) => b.value - a.value)
    .slice(0, MOST_BARS)
    .map(({ row, value }) => ({ label: row.name, value, text: format(value), href: caseLink(row) }));
  const note = (
    <a href={link("cases", { sort: `-${measure}` })}>
      {format(total)} over {count(known.length, "case")}
    </a>
  );
  return (
    <Card title={title} note={note}>
      <Bars bars={bars} />
    </Card>
  );
}
