import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { checksText, costText, criteriaText, scoreText, timeText } from "../../../loop/report/figures.ts";
import type { IterationDetail, IterationRow } from "../../../loop/report/types.ts";
import { integer } from "../../../shared/text.ts";
import { Files, Verdicts } from "../case/evidence.tsx";
import { Steps } from "../case/steps.tsx";
import { embedded } from "../embedded.ts";
import { Card, Facts } from "../parts.tsx";
import type { Params } from "../route.ts";
import { Criteria, iterationLink, PARTS, Status } from "./loop-parts.tsx";

interface PartProps {
  number: number;
  detail: IterationDetail;
  params: Params;
}

const ROLES = { planner: "Planner", developer: "Developer", qa: "QA" };

/** What stands in for a part that an iteration lacks. */
function Missing({ detail, children }: { detail: IterationDetail; children: string }): VNode {
  if (!detail.record) return <p class="empty">{children}</p>;
  return (
    <Card title="The iteration's record">
      <pre>{detail.record}</pre>
    </Card>
  );
}

function Plan({ detail }: PartProps): VNode {
  if (!detail.plan) return <Missing detail={detail}>This iteration has no plan.</Missing>;
  const { criteria, preserve, outOfScope } = detail.plan;
  const lists = {
    "Acceptance criteria": criteria.map(({ id, text }) => `${id}: ${text}`),
    Preserve: preserve,
    "Out of scope": outOfScope,
  };
  return (
    <>
      {Object.entries(lists)
        .filter(([, lines]) => lines.length > 0)
        .map(([title, lines]) => (
          <Card title={title}>
            <ul class="text">
              {lines.map((line) => (
                <li>{line}</li>
              ))}
            </ul>
          </Card>
        ))}
    </>
  );
}

function Diff({ detail: { files, note } }: PartProps): VNode {
  return (
    <>
      {files.length > 0 ? <Files files={files} /> : <p class="empty">No file has changed.</p>}
      {note && (
        <Card title="The developer's note" note="This is not evidence">
          <p class="text">{note}</p>
        </Card>
      )}
    </>
  );
}

function Evidence({ detail }: PartProps): VNode {
  const { checks = [], evidence = [] } = detail;
  const criteria = evidence.filter(({ id }) => !id.startsWith("check:"));
  if (checks.length + criteria.length === 0) return <Missing detail={detail}>This iteration has no evidence.</Missing>;
  return (
    <>
      {criteria.length > 0 && (
        <Card title="What QA observed">
          <Criteria items={criteria} />
        </Card>
      )}
      {checks.length > 0 && <Verdicts verdicts={checks.map((check) => ({ ...check, level: "compiled" }))} />}
    </>
  );
}

function Transcripts({ number, detail: { transcripts }, params }: PartProps): VNode {
  const shown = transcripts[Number(params.call ?? 0)];
  const detail = useMemo(() => shown && { ...shown, finalResponse: "", files: [] }, [shown]);
  if (!detail) return <p class="empty">No such transcript was kept.</p>;
  return (
    <>
      <nav class="trials" aria-label="Roles">
        {transcripts.map(({ role }, index) => {
          const earlier = transcripts.slice(0, index).filter((other) => other.role === role).length;
          return (
            <a href={iterationLink(number, "transcript", index)} aria-current={transcripts[index] === shown && "page"}>
              {earlier > 0 ? `${ROLES[role]} ${earlier + 1}` : ROLES[role]}
            </a>
          );
        })}
      </nav>
      {detail.notes.map((note) => (
        <p class="notice warn">{note}</p>
      ))}
      {detail.steps.length > 0 && <Steps key={detail.path} detail={detail} selected={Number(params.step ?? 0)} />}
      <p class="note">
        In full: <code>retread inspect --full {detail.path}</code>
      </p>
    </>
  );
}

const VIEWS: Record<keyof typeof PARTS, (props: PartProps) => VNode> = {
  plan: Plan,
  diff: Diff,
  evidence: Evidence,
  transcript: Transcripts,
};

export function IterationView({ row, last, params }: { row: IterationRow; last: number; params: Params }): VNode {
  const { number, goal, decision, candidate, spent, incidents } = row;
  const detail = useMemo(() => embedded<IterationDetail>(`details-${number}`), [number]);
  const part = Object.hasOwn(PARTS, params.part ?? "") ? (params.part as keyof typeof PARTS) : "plan";
  const View = VIEWS[part];
  return (
    <>
      <div class="heading">
        <div class="title">
          <h1>
            Iteration {number} <Status word={decision} />
          </h1>
          <nav aria-label="Iterations">
            {number > 1 && <a href={iterationLink(number - 1, part)}>← Previous</a>}
            {number < last && <a href={iterationLink(number + 1, part)}>Next →</a>}
          </nav>
        </div>
        <p class="text">{goal}</p>
        <Facts
          facts={[
            ["Candidate", candidate && <code>{candidate}</code>],
            ["Criteria verified", criteriaText(row)],
            ["Checks passed", checksText(row)],
            ["Score", scoreText(row)],
            ["Cost", costText(spent)],
            ["Tokens", spent && integer(spent.tokens)],
            ["Time", spent && timeText(spent.seconds)],
          ]}
        />
        {decision === "rolled-back" && (
          <p class="notice bad">Its work was undone, because it broke something that was verified before.</p>
        )}
        {incidents.map((incident) => (
          <p class="notice warn">{incident}</p>
        ))}
      </div>
      <nav class="tabs" aria-label="Parts">
        {Object.entries(PARTS).map(([name, label]) => (
          <a href={iterationLink(number, name)} aria-current={name === part && "page"}>
            {label}
          </a>
        ))}
      </nav>
      <View number={number} detail={detail} params={params} />
    </>
  );
}
