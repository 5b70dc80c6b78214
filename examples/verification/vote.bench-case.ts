// Three model judges on your own SDK, and a vote. Agent and judges are scripted here.
import OpenAI from "openai";
import { expect } from "vitest";
import { benchCase, rubricJudge, verify } from "vitest-retread";
import { coder, workingSlug, write } from "./coder.ts";

const client = new OpenAI();

const judges = ["gpt-4o", "gpt-4.1", "gpt-5"].map((model) =>
  rubricJudge({
    name: model,
    rubric: "slug.js turns any English title into a slug.",
    model: async (input) => (await client.responses.create({ model, input })).output_text,
  }),
);

const script = [
  write("slug.js", workingSlug),
  "Done.",
  '{"reason": "It lowers the case and joins the words.", "verdict": "pass"}',
  '{"reason": "Punctuation and extra spaces are dropped.", "verdict": "pass"}',
  '{"reason": "It splits the word café.", "verdict": "fail"}',
];

benchCase(
  "judges-vote",
  {
    harness: coder,
    prompt: "Make slug.js turn a title into a slug.",
    workspaceTemplate: "../../fixtures/slug",
    script,
  },
  async ({ trajectory }) => {
    const { votes, disagreement } = await verify.vote(trajectory, { judges, quorum: 2 });
    expect(votes.map(({ outcome }) => outcome)).toEqual(["pass", "pass", "fail"]);
    expect(disagreement).toBeCloseTo(1 / 3);
  },
);
