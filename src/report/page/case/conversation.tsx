import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Briefing } from "../../../executor/types.ts";
import { count, shorten } from "../../../shared/text.ts";
import { firstLine } from "../../format.ts";
import type { StoredTrial } from "../../stored-report.ts";
import type { Transcript } from "../data.ts";
import { USER_ENDINGS } from "../labels.ts";
import { Fold } from "../parts.tsx";
import { pretty } from "../pretty.ts";
import { Steps, type StepNotes } from "./steps.tsx";

/** The agent's step whose request first differed. A judge's or a simulated user's steps are worded otherwise. */
export function divergedStep({ failureClass, message = "" }: StoredTrial): number | undefined {
  return (failureClass === "divergence" && Number(/^Divergence at step (\d+)/.exec(message)?.[1])) || undefined;
}

/** The step whose request got no reply. */
function refusedStep(trial: StoredTrial, { steps }: Transcript): number | undefined {
  const step = divergedStep(trial);
  return step !== undefined && step > steps.length ? step : undefined;
}

/** The steps that an address can name. */
export function stepNumbers(trial: StoredTrial, transcript: Transcript): string[] {
  return [...transcript.steps.map((_, index) => index + 1), refusedStep(trial, transcript) ?? []].flat().map(String);
}

function BriefingFolds({ instructions, tools }: Briefing): VNode {
  const summary = (title: string, preview: string): VNode => (
    <>
      <b>{title}</b> <span class="clip note">{shorten(preview, 200)}</span>
    </>
  );
  return (
    <div class="briefing">
      {instructions && (
        <Fold kind="fold boxed" summary={summary("Instructions", instructions)}>
          <p class="text answer">{instructions}</p>
        </Fold>
      )}
      {tools.length > 0 && (
        <Fold
          kind="fold boxed"
          summary={summary(count(tools.length, "tool"), tools.map(({ name }) => name).join(", "))}
        >
          {tools.map(({ name, definition }) => (
            <Fold summary={<code>{name}</code>}>
              <pre class="output">{pretty(definition)}</pre>
            </Fold>
          ))}
        </Fold>
      )}
    </div>
  );
}

function endingOf(trial: StoredTrial, transcript: Transcript, briefing: ComponentChildren): StepNotes["ending"] {
  const { failureClass, message = "", behaviour, user } = trial;
  const { steps, finalResponse } = transcript;
  const number = refusedStep(trial, transcript);
  const wentOn = /^The replay went on, and then: (.*)/m.exec(message)?.[1];
  const wentToTheEnd = failureClass === "divergence" && !wentOn && !number && divergedStep(trial) !== undefined;
  if (failureClass && !behaviour && !wentToTheEnd) {
    const where = number
      ? `at step ${number}`
      : steps.length > 0
        ? `after step ${steps.length}`
        : "before its first step";
    const content = (
      <>
        {steps.length === 0 && briefing}
        <h3>The run stopped {where}</h3>
        <p class="text">{wentOn ?? firstLine(message)}</p>
      </>
    );
    return { tone: "bad", number, content };
  }
  const content = (
    <>
      <h3>The run ended{wentToTheEnd && ", and its checks did not run"}</h3>
      {user && (
        <p class="note">
          Simulated user: {count(user.turns, "turn")}, {USER_ENDINGS[user.ended]}.
        </p>
      )}
      {finalResponse && finalResponse !== steps.at(-1)?.text && (
        <>
          <p class="note">The harness's final answer</p>
          <p class="text answer">{finalResponse}</p>
        </>
      )}
    </>
  );
  return { tone: "quiet", content };
}

function notesOf(trial: StoredTrial, transcript: Transcript): StepNotes {
  const before = new Map<number, ComponentChildren[]>();
  const add = (step: number, note: VNode): unknown => before.set(step, [...(before.get(step) ?? []), note]);
  for (const briefing of transcript.briefings) add(briefing.step, <BriefingFolds {...briefing} />);
  const ending = endingOf(trial, transcript, before.get(1));
  const diverged = divergedStep(trial);
  if (diverged) {
    add(
      diverged,
      <p class="notice bad">
        <b>The request differs from the recording here.</b> The replies from here on are those to the recorded requests.
      </p>,
    );
  }
  return { before, ending, user: trial.user && "Simulated user", offPolicyFrom: trial.offPolicy?.fromStep };
}

interface ConversationProps {
  trial: StoredTrial;
  transcript: Transcript;
  selected: number;
}

/** A trial's steps, with what its agents were told, where it left its recording, and how it ended. */
export function Conversation({ trial, transcript, selected }: ConversationProps): VNode {
  const notes = useMemo(() => notesOf(trial, transcript), [transcript]);
  return <Steps detail={transcript} selected={selected} notes={notes} />;
}
