import type { CaseResult, Report } from "../results/types.ts";
import { shellWord } from "../shared/text.ts";

export interface NextStep {
  command: string;
  why: string;
}

function vitestOn(cases: CaseResult[]): string {
  const files = [...new Set(cases.map((result) => result.file))];
  return ["npx vitest run --project agent-evals", ...(files.length > 3 ? [] : files.map(shellWord))].join(" ");
}

/** The one command that a reader most likely wants after this run. */
export function nextStep({ cases }: Report): NextStep {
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
  return { command: "npx retread report --open", why: "shows every step of every case" };
}
