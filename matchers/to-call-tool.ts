import * as z from "zod/mini";
import { strictObject } from "../src/shared/schemas.ts";
import { count } from "../src/shared/text.ts";
import type { ToolCall } from "../src/trajectory/types.ts";
import { type AgentOption, agentOption, Misuse, type Name, nameOrRegExp, pattern } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, showCallAndResult } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps, unsettledCalls } from "./support/unknowns.ts";
import { nearest, wanted } from "./support/expected-call.ts";
import { field, isRecord } from "./support/pattern.ts";
import { paragraphs, section, show } from "./support/show.ts";
import { rangeOf, timesSchema } from "./support/times.ts";

const optionsSchema = strictObject({
  /** How many calls must match. Default: at least one. */
  times: z.optional(timesSchema),
  /** A pattern for what went back to the model. An object also matches JSON text. */
  result: z.optional(pattern),
  /** Whether the call succeeded. */
  status: z.optional(z.enum(["ok", "error"])),
  ...agentOption.shape,
});

export interface CallToolOptions extends AgentOption, z.input<typeof optionsSchema> {}

/**
 * The model called a tool. `args` is a pattern: objects match in part, and a regular expression, an asymmetric
 * matcher, a schema or a predicate may stand for any value.
 *
 * @example
 * expect(trajectory).toCallTool("write_file", { path: /\.ts$/ }, { times: 1 });
 */
export const toCallTool = defineMatcher("toCallTool", {
  parameters: { name: nameOrRegExp, args: z.optional(pattern), options: z.optional(optionsSchema) },
  yaml: {
    also: z.tuple(
      [
        nameOrRegExp,
        z.pipe(z.record(z.string(), z.unknown()), pattern as z.ZodMiniType<unknown, Record<string, unknown>>),
      ],
      "must be [name, args]",
    ),
  },
  check(trajectory, name: Name, args?: unknown, options?: CallToolOptions) {
    const { times, result, status, agent } = options ?? {};
    const range = rangeOf(times);
    const want = wanted({ name, args, result });

    const calls = callsOf(trajectory, agent);
    const named = calls.filter((call) => want.isNamed(call));
    if (!options && isMisplaced(args, named, calls)) {
      throw new Misuse(
        `${show(args)} stands where the tool's arguments go, and no call has any of that kind. ` +
          "Write toCallTool(name, args, options), with undefined for any arguments, or {} for no options.",
      );
    }
    const alike = named.filter((call) => want.fits(call));
    const matching = alike.filter((call) => !status || call.status === status);
    const unsettled = alike.filter((call) => status && call.status === "answered");
    const found = matching.length;
    const pass = range.holds(found);
    return {
      pass,
      claim: `call ${want.words}${status ? ` with status "${status}"` : ""}${range.words}${byAgent(agent)}`,
      inconclusive:
        absentAgent(trajectory, agent) ||
        (!range.settled(found, found + unsettled.length) && unsettledCalls(unsettled)) ||
        (!range.settled(found, Infinity) && unreadSteps(trajectory)),
      evidence() {
        if (found > 0) {
          const shown = section(`It made ${count(found, "such call")}`, matching, showCallAndResult);
          return paragraphs(shown, !pass && found < calls.length && listCalls(calls, matching[0]));
        }
        if (alike.length > 0) {
          return section("The status differs", alike, (call) => `${showCallAndResult(call)} (${call.status})`);
        }
        const near = nearest(want, calls);
        return paragraphs(listCalls(calls, near?.call), near?.text);
      },
    };
  },
});

/** Whether options or a second tool's name were given as `args`. They would match no call, and so pass under `.not`. */
function isMisplaced(args: unknown, own: ToolCall[], all: ToolCall[]): boolean {
  if (typeof args === "string") {
    const isOtherForm = own.length > 0 || all.some((call) => call.name === args);
    return isOtherForm && own.every((call) => typeof call.args !== "string");
  }
  if (!isRecord(args) || !Object.keys(args).every((key) => key === "args" || key in optionsSchema.shape)) return false;
  const key = "times" in args ? "times" : isRecord(args.args) ? "args" : undefined;
  return key !== undefined && own.every((call) => field(call.args, key) === undefined);
}
