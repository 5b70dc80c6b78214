import { count } from "../shared/text.ts";
import { fenced } from "../shared/markdown-text.ts";
import { excerpt } from "../verify/excerpt.ts";
import type { Role, RoleOptions } from "./types.ts";

/** Where a role finds its notes, inside its folder. */
export const NOTES = ".loop";
export const DELIVERABLE = `${NOTES}/deliverable.json`;

const INSTRUCTIONS: Record<Role, string> = {
  planner: `You are the Planner. Choose the next increment of the work, and write its development document.
Read the project, but change nothing: this folder is a disposable copy.
- Plan one bounded increment that is complete in itself. Define it by behaviour that can be observed, not by code.
- Regressions and blockers come first, then other gaps, then new behaviour.
- Say what must keep working, and what is out of scope for now.`,
  developer: `You are the Developer, and the only one who changes the project. Build the increment in the development document.
- Take a baseline first: run the project and its tests before you change anything.
- Test again after each change, and keep the behaviour that the document says to preserve.
- Your own tests are not acceptance. An independent QA will judge the files that you leave in this folder.
End with a short note of what you changed.`,
  qa: `You are QA. Test this frozen candidate, and report evidence. Do not fix anything.
You may build and run here, but writing to a source file, or adding one, voids your report, even if you undo it. Put your own files in ${NOTES}/scratch.
- Derive criteria for this increment from the specification and the development document, and test each of them.
- Test black-box, by running the program as a user would, and white-box, by reading the code and its changes.
- Test that what was verified before still works.
- A failure, an unmet requirement, a regression and a criterion without evidence are all gaps. Never infer a pass.
- You cannot overrule a failed check.`,
};

const DELIVER = `End your answer with one JSON object in this form, or write it to ${DELIVERABLE}:`;

export const FORMATS = {
  planner: `${DELIVER}
{"goal": "the increment, in one sentence", "criteria": [{"id": "short-id", "text": "behaviour that QA can observe"}], "preserve": ["..."], "outOfScope": ["..."]}
Give 1 to 10 criteria. An id keeps its meaning for the whole project: reuse one only with the same text.`,
  qa: `${DELIVER}
{"observations": [{"id": "short-id", "status": "verified", "evidence": "what you ran or read, and what you saw"}], "complete": false}
- Give an observation for each acceptance criterion, under its id. A criterion of your own needs a new id and a "text".
- "status" is verified, failing or unproven; or withdrawn, for an earlier criterion that the specification does not require.
- Give a failure a "severity": blocker, major or minor.
- "complete" is true only if the whole specification is met, and you report every criterion in ${NOTES}/evidence.md as verified on this candidate.`,
};

export function instructionsFor(role: Role, { prompt = INSTRUCTIONS[role] }: RoleOptions = {}): string {
  return typeof prompt === "function" ? prompt(INSTRUCTIONS[role]) : prompt;
}

export function retryNotice(violation: string, answer: string, attemptsLeft: number): string {
  return [
    `Your last deliverable was refused, and this is a fresh copy. You have ${count(attemptsLeft, "attempt")} left.`,
    fenced(excerpt(violation, 30)),
    "You had delivered:",
    fenced(excerpt(answer, 60)),
  ].join("\n\n");
}
