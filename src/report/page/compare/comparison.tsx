import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { count } from "../../../shared/text.ts";
import { divergedStep } from "../case/conversation.tsx";
import { transcriptsOf } from "../data.ts";
import { Badge, Fold } from "../parts.tsx";
import { caseLink } from "../route.ts";
import { align, type AlignedRow, type Entry } from "./align.ts";
import { Pair, Sides } from "./pair.tsx";
import { behaviourEntries, behaviourIn, briefingEntries, runEntries, type Side } from "./sides.ts";

function pairOf({ before, after, same }: AlignedRow): VNode {
  const apart = before?.kind !== after?.kind || before?.kind.startsWith("file ");
  return <Pair before={before} after={after} same={same} apart={apart} />;
}

/** Rows, with each stretch that is alike on both sides folded. */
function Rows({ rows, mark }: { rows: AlignedRow[]; mark?: VNode }): VNode {
  const stretches: AlignedRow[][] = [];
  for (const row of rows) {
    if (stretches.at(-1)?.[0]!.same === row.same) stretches.at(-1)!.push(row);
    else stretches.push([row]);
  }
  const first = stretches.find(([row]) => !row!.same);
  return (
    <>
      {stretches.map((stretch) =>
        stretch[0]!.same ? (
          <Fold summary={`${count(stretch.length, "row")} alike`}>{stretch.map(pairOf)}</Fold>
        ) : (
          [stretch === first && mark, stretch.map(pairOf)]
        ),
      )}
    </>
  );
}

interface Aligned {
  briefings: AlignedRow[];
  rows: AlignedRow[];
  /** What was compared, in words. */
  scope: string;
}

/** Nothing when a transcript that it needs was left out of the page. */
function alignSides(sides: [Side, Side]): Aligned | undefined {
  const transcripts = sides.map(({ baseline, row, index }) => (baseline ? undefined : transcriptsOf(row)[index]));
  const [left, right] = transcripts;
  if (left && right) {
    return {
      briefings: align(briefingEntries(left), briefingEntries(right)),
      rows: align(runEntries(left), runEntries(right)),
      scope: "messages, tool calls, results and files",
    };
  }
  const known = sides.map(({ baseline, row, index }) => baseline ?? row.trials[index]!.behaviour);
  const hasDigests = known.every(Boolean);
  const [before, after] = transcripts.map((transcript, index): Entry[] | undefined => {
    const behaviour = known[index] ?? (transcript && behaviourIn(transcript));
    return behaviour && behaviourEntries(behaviour, hasDigests, transcript);
  });
  const scope = `tool calls, final answer and ${hasDigests ? "files" : "names of changed files"}`;
  return before && after && { briefings: [], rows: align(before, after), scope };
}

function Title({ side: { title, status, baseline, row, index } }: { side: Side }): VNode {
  return (
    <>
      {baseline ? title : <a href={caseLink(row, { trial: String(row.trials[index]!.trial) })}>{title}</a>}{" "}
      {status && <Badge word={status} />}
    </>
  );
}

/** Past a divergence the replies are still the recorded ones, so that being alike there shows nothing. */
function divergenceNote({ baseline, title, row, index }: Side): string {
  const step = baseline ? undefined : divergedStep(row.trials[index]!);
  return step === undefined ? "" : ` At step ${step} (${title}), the request differs from the recording.`;
}

/** Two runs side by side, from where they first part. */
export function Comparison({ sides }: { sides: [Side, Side] }): VNode {
  const aligned = useMemo(() => alignSides(sides), [sides[0].key, sides[1].key]);
  if (!aligned) return <p class="empty">A transcript was left out to keep the page small enough.</p>;
  const { briefings, rows, scope } = aligned;
  const parting = rows.find(({ same }) => !same);
  const step = parting?.after?.step ?? parting?.before?.step;
  const mark = <p class="parting">They first part {step ? `at step ${step}` : "here"}</p>;
  return (
    <>
      <Sides
        titles={sides.map((side) => (
          <Title side={side} />
        ))}
      >
        {briefings.some(({ same }) => !same) && (
          <>
            <p class="part">Instructions and tools</p>
            <Rows rows={briefings} />
            <p class="part">Conversation</p>
          </>
        )}
        <Rows rows={rows} mark={mark} />
      </Sides>
      <p class="note">
        {parting ? `Compared: ${scope}.` : `They have the same ${scope}.`}
        {sides.some(({ baseline }) => baseline) && " A baseline holds no prompts or tool results."}
        {sides.map(divergenceNote)}
      </p>
    </>
  );
}
