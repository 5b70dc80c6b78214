import { ACCEPTED } from "../cassette/changes/types.ts";
import type { Summary } from "../results/types.ts";
import { isPaid, rulesOf } from "../shared/modes.ts";
import { count, shellWord } from "../shared/text.ts";
import { changesOf } from "./changes.ts";
import type { StoredCase, StoredReport } from "./stored-report.ts";

export interface NextStep {
  command: string;
  why: string;
}

/** With more files than this, the command runs the whole project. */
const MOST_FILES = 3;

export function isUnrecorded({ failureClass, message }: StoredCase): boolean {
  return failureClass === "bad-configuration" && /has no cassette/.test(message ?? "");
}

export function isHealable({ failureClass, trials }: StoredCase): boolean {
  return failureClass === "divergence" && !trials.some((trial) => trial.log);
}

function awaitsAcceptance({ status, baseline, trials }: StoredCase): boolean {
  if (!baseline || baseline.accepted || status !== "failed") return false;
  if (baseline.state === "new") return trials.every((trial) => trial.status === "passed");
  return baseline.state === "changed" || baseline.state === "improvement";
}

export function moveStep({ moves }: Summary): NextStep | undefined {
  const command = moves?.map(({ from, to }) => `mv ${shellWord(from)} ${shellWord(to)}`).join(" && ");
  return command ? { command, why: "if that is a renamed case: keeps its recording, for no tokens" } : undefined;
}

/** Offered for what is usually meant. A changed result or history more often shows a fault. */
function acceptStep(summary: Summary): NextStep | undefined {
  const changes = changesOf({ summary });
  const usual = changes.filter(({ kind }) => ACCEPTED[kind] === "unasked" || kind === "field");
  if (usual.length === 0 || rulesOf(summary).offPolicy) return undefined;
  const ids = usual.some(({ kind }) => kind === "field") ? usual.map(({ id }) => id) : [];
  const { project = "agent-evals" } = summary;
  const words = [...ids, ...(project === "agent-evals" ? [] : ["--project", project])];
  const rest = usual.length < changes.length ? `; leaves ${count(changes.length - usual.length, "change")} open` : "";
  return {
    command: ["npx retread accept", ...words.map(shellWord)].join(" "),
    why: `if the edit is meant: keeps the recorded replies for no tokens, and marks the cases stale${rest}`,
  };
}

/** The command that would settle what this run found, if there is one. */
export function nextStep({ summary, cases }: StoredReport): NextStep | undefined {
  const vitestOn = (chosen: StoredCase[]): string => {
    const files = [...new Set(chosen.map((result) => result.file))];
    const words = ["--project", summary.project ?? "agent-evals", ...(files.length > MOST_FILES ? [] : files)];
    return `npx vitest run ${words.map(shellWord).join(" ")}`;
  };
  const free = moveStep(summary) ?? acceptStep(summary);
  if (free) return free;
  // In a paid mode, a divergence means that the new recording does not replay, which healing cannot cure.
  const diverged = isPaid(summary.mode) ? [] : cases.filter(isHealable);
  const unrecorded = cases.filter(isUnrecorded);
  if (diverged.length + unrecorded.length > 0) {
    const what = diverged.length ? "if the change is meant: records from the divergence on" : "records what is missing";
    return {
      command: `RETREAD_MODE=heal ${vitestOn([...diverged, ...unrecorded])}`,
      why: `${what}, and spends tokens`,
    };
  }
  const changed = cases.filter(awaitsAcceptance);
  if (changed.length === 0 || summary.regressions > 0 || summary.baseline !== undefined) return undefined;
  return { command: `${vitestOn(changed)} -u`, why: "if this result is right: accepts it as the baseline" };
}
