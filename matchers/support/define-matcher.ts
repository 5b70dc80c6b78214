import * as z from "zod/mini";
import { configError, RetreadError } from "../../src/shared/errors.ts";
import { isObject } from "../../src/shared/json.ts";
import { problemsOf } from "../../src/shared/options.ts";
import { plainText } from "../../src/shared/plain-text.ts";
import { count } from "../../src/shared/text.ts";
import { agentsOf } from "../../src/trajectory/create-trajectory.ts";
import type { Trajectory } from "../../src/trajectory/types.ts";
import { Misuse } from "./arguments.ts";
import { show } from "./show.ts";

/** What a matcher found. */
export interface Finding {
  pass: boolean;
  /** Ends the sentence "Expected the agent to …". */
  claim: string;
  /** What happened, for the message of a failure in either direction. */
  evidence(): string;
  /** Set when the trajectory cannot decide `pass`: what it lacks, and how to supply that. */
  inconclusive?: string | false;
}

export interface MatcherDefinition<Args extends unknown[], Short extends unknown[]> {
  /**
   * The schema of each argument, in order. The keys name the arguments in errors and in YAML, where the members of a
   * last argument that is an object stand beside them.
   */
  parameters: Record<string, z.ZodMiniType<unknown, Args[number]>>;
  /** Judges a trajectory. The arguments after the first give the matcher its type. */
  check(trajectory: Trajectory, ...args: Args): Finding;
  /** A shorter way to call the matcher. It gets every call, and returns the full arguments when it applies. */
  shorthand?(...args: Short): unknown[] | false;
  /** A YAML form beside, or in place of, those that `parameters` gives. Its output is the list of arguments. */
  yaml?: { also?: z.ZodMiniType<unknown[]>; only?: z.ZodMiniType<unknown[]> };
}

export interface Matcher<Args extends unknown[] = unknown[], Short extends unknown[] = never> {
  (this: { isNot?: boolean }, received: unknown, ...args: unknown[]): { pass: boolean; message(): string };
  readonly definition: MatcherDefinition<Args, Short>;
}

/**
 * Makes a matcher for any `expect`. Wrong arguments and an inconclusive finding are thrown, so that `.not` cannot turn
 * them into a pass.
 */
export function defineMatcher<Args extends unknown[], Short extends unknown[] = never>(
  name: string,
  definition: MatcherDefinition<Args, Short>,
): Matcher<Args, Short> {
  function matcher(this: { isNot?: boolean }, received: unknown, ...given: unknown[]): ReturnType<Matcher> {
    let finding: Finding;
    try {
      const trajectory = asTrajectory(received);
      const args = definition.shorthand?.(...(given as Short)) || given;
      checkArguments(definition.parameters, args);
      finding = definition.check(trajectory, ...(args as Args));
    } catch (error) {
      throw error instanceof Misuse ? configError(`${name}: ${error.message}`) : error;
    }
    const { pass, claim, inconclusive } = finding;
    const expected = `Expected the agent ${this.isNot ? "not " : ""}to ${claim}`;
    if (inconclusive) {
      throw new RetreadError("inconclusive", plainText(`${expected}, but that cannot be judged.\n${inconclusive}`));
    }
    return { pass, message: () => plainText(`${expected}.\n\n${finding.evidence()}`) };
  }
  return Object.assign(matcher, { definition });
}

/** An argument or an option that was ignored would loosen the check, so each is refused. */
function checkArguments(parameters: Record<string, z.ZodMiniType>, args: unknown[]): void {
  const entries = Object.entries(parameters);
  if (args.length > entries.length) {
    throw new Misuse(`it takes ${count(entries.length, "argument")}, so ${show(args[entries.length])} has no use.`);
  }
  const problems = entries.flatMap(([name, schema], index) => {
    // zod takes a regular expression for an object with no keys.
    if (args[index] instanceof RegExp && objectIn(schema))
      return `${name}: must be an object, but it is a regular expression.`;
    return problemsOf(schema, args[index], name);
  });
  if (problems.length > 0) throw new Misuse(problems.join("\n"));
}

/** The schema of a parameter that is an object of options, whether or not it may be left out. */
export function objectIn(schema: z.core.$ZodType): z.ZodMiniObject | undefined {
  if (schema instanceof z.ZodMiniOptional) return objectIn(schema.def.innerType);
  return schema instanceof z.ZodMiniObject ? schema : undefined;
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
