import { showAnswer, unreadAnswer } from "./support/answer.ts";
import { check } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { compileForProse, prosePattern } from "./support/pattern.ts";
import { show } from "./support/show.ts";

export const toRespondWith = defineMatcher("toRespondWith", (trajectory, text) => {
  check("the answer", text, prosePattern);
  return {
    pass: compileForProse(text)(trajectory.finalResponse),
    claim: `respond with ${show(text, 400)}`,
    doubt: unreadAnswer(trajectory),
    evidence: () => showAnswer(trajectory),
  };
});
