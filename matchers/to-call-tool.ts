import { count } from "../src/shared/text.ts";
import { anything, check, checkFields, oneOf, text, textOrRegExp } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, showCallAndResult } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps, unsettledCalls } from "./support/doubts.ts";
import { nearest, wanted } from "./support/expected-call.ts";
import { paragraphs, section } from "./support/show.ts";
import { rangeOf } from "./support/times.ts";

export const toCallTool = defineMatcher("toCallTool", (trajectory, name, args, options = {}) => {
  check("the tool's name", name, textOrRegExp);
  checkFields("the options", options, { times: anything, result: anything, status: oneOf("ok", "error"), agent: text });
  const { result, status, agent } = options;
  const range = rangeOf(options.times);
  const want = wanted({ name, args, result });

  const calls = callsOf(trajectory, agent);
  const alike = calls.filter((call) => want.fits(call));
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
