import { check, checkFields, filledList, text } from "./support/arguments.ts";
import { byAgent, callsOf, listCalls, type PlacedCall, placeOf, showCall } from "./support/calls.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { absentAgent, unreadSteps } from "./support/doubts.ts";
import { nearest, wantedFrom } from "./support/expected-call.ts";
import { paragraphs, plain, section } from "./support/show.ts";

export const toCallToolsInOrder = defineMatcher("toCallToolsInOrder", (trajectory, expected, options = {}) => {
  check("the calls", expected, filledList);
  checkFields("the options", options, { agent: text });
  const wants = expected.map((call, index) => wantedFrom(`call ${index + 1}`, call));

  const calls = callsOf(trajectory, options.agent);
  const found: PlacedCall[] = [];
  for (const call of calls) if (wants[found.length]?.fits(call)) found.push(call);
  const missing = wants[found.length];
  return {
    pass: !missing,
    claim: `call ${plain(wants.map((want) => want.words).join(", then "), 400)}${byAgent(options.agent)}`,
    doubt: absentAgent(trajectory, options.agent) || (missing && unreadSteps(trajectory)),
    evidence() {
      if (!missing) return section("It made those calls in that order", found, showCall);
      const last = found.at(-1);
      const after = last ? ` after ${plain(last.name)} at ${placeOf(last)}` : "";
      const near = nearest(missing, calls.slice(last ? calls.indexOf(last) + 1 : 0));
      return paragraphs(`It did not call ${missing.words}${after}.`, listCalls(calls, last), near?.text);
    },
  };
});
