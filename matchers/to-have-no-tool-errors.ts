import { count } from "../src/shared/text.ts";
import { isError, isUnsettled } from "../src/trajectory/metrics.ts";
import { checkFields, listOf, text, textOrRegExp } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, showCallAndResult } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps, unsettledCalls } from "./support/doubts.ts";
import { anyOf } from "./support/pattern.ts";
import { section, show } from "./support/show.ts";

export const toHaveNoToolErrors = defineMatcher("toHaveNoToolErrors", (trajectory, options = {}) => {
  checkFields("the options", options, { except: listOf(textOrRegExp), agent: text });
  const { except, agent } = options;
  const excused = anyOf(except ?? []);

  const calls = callsOf(trajectory, agent).filter((call) => !excused(call.name));
  const errors = calls.filter(isError);
  const pass = errors.length === 0;
  return {
    pass,
    claim: `run without tool errors${except ? ` outside ${show(except)}` : ""}${byAgent(agent)}`,
    doubt:
      absentAgent(trajectory, agent) ||
      (pass && (unsettledCalls(calls.filter(isUnsettled)) || unreadSteps(trajectory))),
    evidence: () =>
      pass ? listCalls(calls) : section(`${count(errors.length, "call")} failed`, errors, showCallAndResult),
  };
});
