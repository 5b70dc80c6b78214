import { shellWord } from "../shared/text.ts";
import type { StoredCase, StoredReport } from "./stored-report.ts";

export interface NextStep {
  command: string;
  why: string;
}

function vitestOn(cases: StoredCase[]): string {
  const files = [...new Set(cases.map((result) => result.file))];
  return ["npx vitest run --project agent-evals", ...(files.length > 3 ? [] : files.map(shellWord))].join(" ");
}

/** The command that would settle what this run found, if there is one. */
export function nextStep({ cases }: StoredReport): NextStep | undefined {
  const unrecorded = cases.filter(
    (result) => result.failureClass === "bad-configuration" && result.message?.includes("RETREAD_MODE=record"),
  );
  if (unrecorded.length > 0) {
    return { command: `RETREAD_MODE=heal ${vitestOn(unrecorded)}`, why: "records what is missing, and spends tokens" };
  }
  const diverged = cases.filter((result) => result.failureClass === "divergence");
  if (diverged.length > 0) {
    return {
      command: `RETREAD_MODE=heal ${vitestOn(diverged)}`,
      why: "if the change is meant: records again from the divergence on, and spends tokens",
    };
  }
  const changed = cases.filter(
    ({ baseline }) => baseline && !baseline.accepted && ["changed", "improvement"].includes(baseline.state),
  );
  if (changed.length > 0 && !cases.some(({ baseline }) => baseline?.state === "regression")) {
    return { command: `${vitestOn(changed)} -u`, why: "if the change is meant: accepts it as the baseline" };
  }
  return undefined;
}
