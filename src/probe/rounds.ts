import { type Action, describeAction, toolsOf } from "./action.ts";

/** The replies to one step's two requests, sent side by side. */
export interface Round {
  /** To the request as it was recorded. */
  control: Action;
  /** To the request as the harness builds it now. */
  current: Action;
}

/** All that is known of what a model does at one step. */
export interface Observations {
  recorded: Action;
  rounds: Round[];
}

const isSame = (a: Action, b: Action): boolean => describeAction(a) === describeAction(b);

/** A step whose two replies disagree is asked again, and a third time if the recorded action may have been a stray. */
export function needsRound({ recorded, rounds }: Observations): boolean {
  const [first, last] = [rounds[0], rounds.at(-1)];
  if (!first || !last) return true;
  return !isSame(last.control, last.current) && rounds.length < (isSame(first.control, recorded) ? 2 : 3);
}

/**
 * How much more often the current request than the control left the usual action. Each round is judged by what was
 * known before it, so where the edit has no effect the expected value is 0, whatever was recorded.
 */
export function excessOf({ recorded, rounds }: Observations): number {
  const seen = [recorded];
  let excess = 0;
  for (const { control, current } of rounds) {
    const isUsual = usualAmong(seen);
    excess += Number(isUsual(control)) - Number(isUsual(current));
    seen.push(control);
  }
  return excess;
}

/** The usual action is the one that has come twice, or else the latest. Arguments that never repeat are left out of it. */
function usualAmong(seen: Action[]): (action: Action) => boolean {
  const latest = seen.at(-1)!;
  const repeated = seen.find((action, index) => seen.slice(index + 1).some((other) => isSame(action, other)));
  if (!repeated && seen.length > 1 && seen.every((action) => toolsOf(action) === toolsOf(latest)))
    return (action) => toolsOf(action) === toolsOf(latest);
  return (action) => isSame(action, repeated ?? latest);
}

/** Whether the current request, asked more than once, never did what a control did. */
export function hasMoved(step: Observations): boolean {
  const { rounds } = step;
  const isNew = ({ current }: Round): boolean => !rounds.some(({ control }) => isSame(control, current));
  return rounds.length > 1 && rounds.every(isNew) && excessOf(step) > 0;
}

/** Whether one side's first reply differs from the recorded action. */
export function leftRecording({ recorded, rounds }: Observations, side: keyof Round): boolean {
  return !isSame(rounds[0]![side], recorded);
}
