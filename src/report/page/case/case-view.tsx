import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count, integer } from "../../../shared/text.ts";
import { decidingTrial } from "../../case-facts.ts";
import { score } from "../../format.ts";
import type { StoredTrial } from "../../stored-report.ts";
import { sideKey, sidesOf } from "../compare/sides.ts";
import { passedTrials, type Row, rows, type Transcript, transcriptsOf } from "../data.ts";
import { MARK_MEANINGS, dollars } from "../labels.ts";
import { Lines } from "../overview/charts.tsx";
import { Badge, Card, Facts, tone } from "../parts.tsx";
import { type Params, caseLink, link } from "../route.ts";
import { Conversation, stepNumbers } from "./conversation.tsx";
import { Files, Verdicts } from "./evidence.tsx";
import { TrialFacts } from "./trial-facts.tsx";
import { BaselineCard, Why } from "./why.tsx";

function Heading({ row }: { row: Row }): VNode {
  const failedEarly = row.level === "none" && row.failureClass === "failed-check" && !row.checksPassed;
  const level = row.level === "not reached" ? "not reached: the checks did not run" : row.level;
  return (
    <div class="heading">
      <h1>
        {row.name} {row.headline !== "known failure" && <Badge word={row.status} />}{" "}
        {row.headline !== row.status && <Badge word={row.headline} />}
      </h1>
      {row.description && <p class="text">{row.description}</p>}
      <Facts
        facts={[
          ["File", row.line ? `${row.file}:${row.line}` : row.file],
          ["Harness", row.harness],
          ["Verification", failedEarly ? "none before the check failed" : level],
          ["Score", scoreText(row)],
          ...Object.entries(row.scores ?? {}).map(([name, value]): [string, string] => [name, score(value)]),
          ["Cost", row.costUsd === undefined ? undefined : dollars(row.costUsd)],
          ["Baseline", standingOf(row)],
          ["Tags", row.tags.join(", ")],
        ]}
      />
      {row.marks.map((mark) => (
        <p class="notice mark">
          <b>{mark}</b> {MARK_MEANINGS[mark]}
        </p>
      ))}
    </div>
  );
}

/** A trial that diverged or could not be judged has no score, and is left out of the mean. */
function scoreText({ score: mean, trials }: Row): string | undefined {
  if (mean === undefined) return undefined;
  const scored = trials.filter((trial) => trial.score !== undefined).length;
  return score(mean) + (scored < trials.length ? ` over ${scored} of ${trials.length} trials` : "");
}

function standingOf({ baseline, passedBefore }: Row): string | undefined {
  if (baseline) return `${baseline.state}${baseline.accepted ? ", written" : ""}`;
  return passedBefore && `${passedBefore.case ? "passed" : "failed"} there, not compared`;
}

function hasChanged(row: Row, { trial, status, failureClass }: StoredTrial): boolean {
  const passed = row.passedBefore?.trials[trial];
  return (
    failureClass === "divergence" ||
    (passed !== undefined && passed !== (status === "passed")) ||
    (row.baseline?.differences ?? []).some((line) => line.startsWith(`trial ${trial}, `))
  );
}

/** The trial with the most to tell: one that could not be judged, else one that changed, else one that failed. */
function firstToShow(row: Row): StoredTrial | undefined {
  const changed = row.status === "errored" ? [] : row.trials.filter((trial) => hasChanged(row, trial));
  const deciding = changed.find(({ failureClass }) => failureClass === row.failureClass);
  return deciding ?? changed[0] ?? decidingTrial(row) ?? row.trials[0];
}

function Runs({ row, shown }: { row: Row; shown?: StoredTrial }): VNode | null {
  const sides = sidesOf(row);
  const index = shown ? row.trials.indexOf(shown) : 0;
  const own = sideKey(row, index);
  const others = sides.filter(({ key }) => key !== own);
  // A lone trial is compared with its baseline further down.
  if (!others.some(({ baseline }) => !baseline)) return null;
  const other =
    others.find((side) => side.row !== row && side.index === index && !side.baseline) ??
    others.find(({ baseline, status }) => !baseline && status !== shown?.status) ??
    others[0]!;
  const variants = rows.filter(({ id, variant }) => id === row.id && variant !== undefined);
  return (
    <>
      {row.trials.length > 1 && (
        <p class="tally">
          {integer(passedTrials(row))} of {count(row.trials.length, "trial")} passed
          {row.trialsNeeded !== undefined && `, and ${integer(row.trialsNeeded)} must`}.
          {row.status !== "passed" &&
            row.trials.some((trial) => trial.score === undefined) &&
            " A trial that diverged or could not be judged decides the case."}
        </p>
      )}
      <nav class="trials" aria-label="Trials">
        {variants.map((one) => (
          <a href={caseLink(one)} aria-current={one === row && "page"}>
            <i class={`dot ${tone(one.status)}`} /> {one.variant}
          </a>
        ))}
        {row.trials.length > 1 &&
          row.trials.map((one) => (
            <a href={caseLink(row, { trial: String(one.trial) })} aria-current={one === shown && "page"}>
              <i class={`dot ${tone(one.status)}`} /> Trial {one.trial} <span class="note">{one.status}</span>{" "}
              {hasChanged(row, one) && <Badge word="changed" />}
            </a>
          ))}
        <a class="action" href={link("compare", { id: row.id, variant: row.variant, a: other.key, b: own })}>
          Compare
        </a>
      </nav>
    </>
  );
}

interface TrialProps {
  row: Row;
  trial: StoredTrial;
  transcript?: Transcript;
  step?: string;
}

function TrialView({ row, trial, transcript, step }: TrialProps): VNode {
  const { verdicts, unenforcedVerdicts = [], iterationScores } = trial;
  const isKnown = step === undefined || (transcript && stepNumbers(trial, transcript).includes(step));
  return (
    <div class="sections">
      {!isKnown && (
        <p class="notice warn" role="alert">
          This trial has no step {step}. It has {count(trial.steps, "step")}.
        </p>
      )}
      <Why row={row} trial={trial} transcript={transcript} />
      <BaselineCard row={row} trial={trial} />
      {verdicts.length + unenforcedVerdicts.length > 0 && (
        <Verdicts verdicts={verdicts} unenforced={unenforcedVerdicts} />
      )}
      {iterationScores?.length ? (
        <Card title="Score by loop iteration">
          <Lines series={[{ name: row.name, values: iterationScores }]} axis="iteration" format={score} />
        </Card>
      ) : null}
      {transcript ? (
        <Conversation trial={trial} transcript={transcript} selected={isKnown ? Number(step ?? 0) : 0} />
      ) : (
        <p class="empty">This transcript was left out to keep the page small enough. Run this case alone to see it.</p>
      )}
      {transcript && transcript.files.length > 0 && <Files files={transcript.files} />}
      <TrialFacts trial={trial} />
    </div>
  );
}

export function CaseView({ row, params }: { row: Row; params: Params }): VNode {
  const transcripts = useMemo(() => transcriptsOf(row), [row]);
  const asked = params.trial;
  const trial = asked === undefined ? firstToShow(row) : row.trials.find((one) => String(one.trial) === asked);
  return (
    <>
      <Heading row={row} />
      <Runs row={row} shown={trial} />
      {trial ? (
        <TrialView
          key={trial.trial}
          row={row}
          trial={trial}
          transcript={transcripts[row.trials.indexOf(trial)]}
          step={params.step}
        />
      ) : asked === undefined ? (
        <Why row={row} />
      ) : (
        <p class="notice warn" role="alert">
          This case has no trial {asked}. It has {count(row.trials.length, "trial")}, counted from 0.{" "}
          <a href={caseLink(row)}>Open the case</a>
        </p>
      )}
    </>
  );
}
