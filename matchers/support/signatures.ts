import type { AgentMatchers } from "../types.ts";
import { textOrRegExp } from "./arguments.ts";
import { isRecord } from "./pattern.ts";

export type MatcherName = keyof AgentMatchers<void>;

/** The full form of each matcher's arguments, which is its last overload. */
export type Arguments = { [Name in MatcherName]: Parameters<AgentMatchers<void>[Name]> };

/** How many arguments each matcher takes. One more would be ignored, and so would loosen the check. */
export const MOST_ARGUMENTS: Record<MatcherName, number> = {
  toCallTool: 3,
  toCallToolsInOrder: 2,
  toOnlyCallTools: 2,
  toHaveNoToolErrors: 1,
  toMatchTrajectory: 2,
  toMakeProgress: 1,
  toRespondWith: 1,
  toRespondWithJson: 2,
  toFinishWith: 1,
  toStayWithin: 1,
  toWriteFile: 2,
  toChangeOnly: 1,
  toMakeRequest: 2,
  toDelegateTo: 2,
  toKeepHandoffs: 1,
};

function gathered(args: unknown[]): unknown[] {
  return args.length > 0 && args.every(textOrRegExp[1]) ? [args] : args;
}

/** Turns the shorter ways to call a matcher into its full form. */
export const SHORTHANDS: Partial<Record<MatcherName, (args: unknown[]) => unknown[]>> = {
  toCallToolsInOrder: gathered,
  toOnlyCallTools: gathered,
  toChangeOnly: (args) => (args.length > 1 ? gathered(args) : args),
  toMatchTrajectory: (args) => (typeof args[1] === "string" ? args.with(1, { mode: args[1] }) : args),
  toMakeRequest(args) {
    if (args.length > 1 || !isRecord(args[0])) return args;
    const { url, ...options } = args[0];
    return [url, options];
  },
};
