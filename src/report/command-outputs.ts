import type { OutputDifference } from "../network/channels/command/types.ts";
import type { StoredCase } from "./stored-report.ts";

export interface CaseOutput extends OutputDifference {
  result: StoredCase;
}

/** Each command whose output was not the recorded one. Those whose real output reached the harness come first. */
export function commandOutputsOf(cases: StoredCase[]): CaseOutput[] {
  const all = cases.flatMap((result) =>
    result.trials.flatMap(({ commandOutputs = [] }) => commandOutputs.map((output) => ({ ...output, result }))),
  );
  return [...all.filter(({ unpinned }) => unpinned), ...all.filter(({ unpinned }) => !unpinned)];
}

/** Says which of the two outputs the harness got. */
export function outputGiven({ unpinned }: OutputDifference): string {
  return unpinned ? `the harness got the real output, because ${unpinned}` : "the harness got the recorded output";
}
