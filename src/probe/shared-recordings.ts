// A case with faults may replay another case's recording. What the two have in common is counted and paid for once.
import type { SurveyedStep, SurveyedTrial } from "./types.ts";

/** Every step that a probe could ask about. One that several cases share goes to the case that recorded it. */
export function distinctSteps(trials: readonly SurveyedTrial[]): (SurveyedStep & { trial: SurveyedTrial })[] {
  const steps = trials.flatMap((trial) => trial.steps.map((step) => ({ ...step, trial })));
  const taken = new Set(steps.filter(({ trial }) => trial.recordedCase === undefined).map(({ question }) => question));
  return steps.filter(({ trial, question }) => {
    if (trial.recordedCase === undefined) return true;
    const isNew = !taken.has(question);
    taken.add(question);
    return isNew;
  });
}

/**
 * The trial of `due` whose healing heals `trial` too, because it renews the recording that both replay. There is none
 * if `trial` leaves that recording at an earlier call, as it does when its faults change the conversation.
 */
export function healedWith(trial: SurveyedTrial, due: readonly SurveyedTrial[]): SurveyedTrial | undefined {
  if (trial.hasOwnCassette) return undefined;
  return due.find(
    ({ id, variant, trial: number, bills }) =>
      id === trial.recordedCase &&
      variant === trial.variant &&
      number === trial.trial &&
      bills.changed.length >= trial.bills.changed.length,
  );
}
