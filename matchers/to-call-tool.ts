import { count } from "../src/shared/text.ts";
import type { ToolCall } from "../src/trajectory/types.ts";
import { anything, check, checkFields, Misuse, oneOf, text, textOrRegExp } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, showCallAndResult } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps, unsettledCalls } from "./support/doubts.ts";
import { nearest, wanted } from "./support/expected-call.ts";
import { field, isRecord } from "./support/pattern.ts";
import { paragraphs, section, show } from "./support/show.ts";
import { rangeOf } from "./support/times.ts";

const OPTIONS = { times: anything, result: anything, status: oneOf("ok", "error"), agent: text };

export const toCallTool = defineMatcher("toCallTool", (trajectory, name, args, given) => {
  const options = given ?? {};
  check("the tool's name", name, textOrRegExp);
  checkFields("the options", options, OPTIONS);
  const { result, status, agent } = options;
  const range = rangeOf(options.times);
  const want = wanted({ name, args, result });

  const calls = callsOf(trajectory, agent);
  const named = calls.filter((call) => want.isNamed(call));
  if (!given && isMisplaced(args, named, calls)) {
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
    doubt:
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
});

/** Options or a second tool, taken as arguments, would match no call, and so pass under `.not`. */
function isMisplaced(args: unknown, own: ToolCall[], all: ToolCall[]): boolean {
  if (typeof args === "string") {
    const isOtherForm = own.length > 0 || all.some((call) => call.name === args);
    return isOtherForm && own.every((call) => typeof call.args !== "string");
  }
  if (!isRecord(args) || !Object.keys(args).every((key) => key === "args" || key in OPTIONS)) return false;
  const key = "times" in args ? "times" : isRecord(args.args) ? "args" : undefined;
  return key !== undefined && own.every((call) => field(call.args, key) === undefined);
}
