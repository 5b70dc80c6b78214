import { configError, RetreadError } from "../../src/shared/errors.ts";
import { isObject } from "../../src/shared/json.ts";
import { plainText } from "../../src/shared/plain-text.ts";
import { count } from "../../src/shared/text.ts";
import { agentsOf } from "../../src/trajectory/create-trajectory.ts";
import type { Trajectory } from "../../src/trajectory/types.ts";
import { Misuse } from "./arguments.ts";
import { show } from "./show.ts";
import { type Arguments, type MatcherName, MOST_ARGUMENTS, SHORTHANDS } from "./signatures.ts";

/** What a matcher found. */
export interface Finding {
  pass: boolean;
  /** Ends the sentence "Expected the agent to …". */
  claim: string;
  /** What happened, for the message of a failure in either direction. */
  evidence(): string;
  /** Set when the trajectory cannot settle `pass`: what it lacks, and how to supply that. */
  doubt?: string | false;
}

export type Matcher = (
  this: { isNot?: boolean },
  received: unknown,
  ...args: unknown[]
) => { pass: boolean; message(): string };

/** Makes a matcher for any `expect`. Misuse and doubt are thrown, so that `.not` cannot turn them into a pass. */
export function defineMatcher<Key extends MatcherName>(
  name: Key,
  find: (trajectory: Trajectory, ...args: Arguments[Key]) => Finding,
): Matcher {
  return function (received, ...given) {
    let finding: Finding;
    try {
      const args = SHORTHANDS[name]?.(given) ?? given;
      const most = MOST_ARGUMENTS[name];
      if (args.length > most)
        throw new Misuse(`it takes ${count(most, "argument")}, so ${show(args[most])} has no use.`);
      finding = find(asTrajectory(received), ...(args as Arguments[Key]));
    } catch (error) {
      throw error instanceof Misuse ? configError(`${name}: ${error.message}`) : error;
    }
    const { pass, claim, doubt } = finding;
    const expected = `Expected the agent ${this.isNot ? "not " : ""}to ${claim}`;
    if (doubt) throw new RetreadError("inconclusive", plainText(`${expected}, but that cannot be judged.\n${doubt}`));
    return { pass, message: () => plainText(`${expected}.\n\n${finding.evidence()}`) };
  };
}

export function isTrajectory(value: unknown): value is Trajectory {
  return isObject(value) && Array.isArray(value.steps) && Array.isArray(value.toolCalls);
}

function asTrajectory(received: unknown): Trajectory {
  if (!isTrajectory(received)) {
    const fix = received instanceof Promise ? "Await it first." : "Write expect(trajectory).";
    throw new Misuse(`the value in expect() must be a Trajectory, but it is ${show(received)}. ${fix}`);
  }
  const { steps, toolCalls } = received;
  const inSteps = steps.reduce((sum, step) => sum + step.toolCalls.length, 0);
  if (inSteps !== toolCalls.length) {
    throw new Misuse(
      `the trajectory lists ${count(toolCalls.length, "tool call")}, and its steps hold ${inSteps}. Put each call in its step too.`,
    );
  }
  return received.agents ? received : { ...received, agents: agentsOf(steps) };
}
