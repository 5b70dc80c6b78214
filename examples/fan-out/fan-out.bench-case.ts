// The workers get all 373 answers right, and the lead's summary keeps 207. Collection by program keeps them all.
// The model is scripted: the loss shows the method, and measures no real model.
import { expect } from "vitest";
import { benchCase, handoffLoss } from "vitest-retread";
import { z } from "zod";
import { team } from "./team.ts";

const Answer = z.object({ id: z.number(), square: z.number() });
const answers = Array.from({ length: 373 }, (_, index) => ({ id: index + 1, square: (index + 1) ** 2 }));

const script = [
  ...[0, 100, 200, 300].map((start) => ({
    when: `Take ${start + 1} to`,
    text: JSON.stringify(answers.slice(start, start + 100)),
  })),
  { when: "Merge these", text: JSON.stringify(answers.slice(0, 207)) },
];

benchCase(
  "summary-drops-results",
  {
    harness: team,
    prompt: "Square each number.",
    input: { questions: 373 },
    programmaticCollect: { dir: "results", schema: Answer, expected: 373 },
    script,
  },
  ({ trajectory, collected }) => {
    expect(collected.results).toEqual(answers);

    const loss = handoffLoss(collected.results, JSON.parse(trajectory.finalResponse));
    expect(loss.summary).toBe("207 of 373 kept (55.5%): 166 lost");
    expect(loss.lost[0]).toBe("208");
  },
);
