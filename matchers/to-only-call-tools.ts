import { count } from "../src/shared/text.ts";
import { check, checkFields, listOf, text, textOrRegExp } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, showCall } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps } from "./support/doubts.ts";
import { anyOf } from "./support/pattern.ts";
import { section, show } from "./support/show.ts";

export const toOnlyCallTools = defineMatcher("toOnlyCallTools", (trajectory, names, options = {}) => {
  check("the names", names, listOf(textOrRegExp));
  checkFields("the options", options, { agent: text });
  const allowed = anyOf(names);

  const calls = callsOf(trajectory, options.agent);
  const others = calls.filter((call) => !allowed(call.name));
  const pass = others.length === 0;
  return {
    pass,
    claim: `keep to the tools ${show(names, 400)}${byAgent(options.agent)}`,
    doubt: absentAgent(trajectory, options.agent) || (pass && unreadSteps(trajectory)),
    evidence: () =>
      pass ? listCalls(calls) : section(`It made ${count(others.length, "other call")}`, others, showCall),
  };
});
