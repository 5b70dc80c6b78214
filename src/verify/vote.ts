import { inspect } from "node:util";
import * as z from "zod/mini";
import { configError } from "../shared/errors.ts";
import { canonicalJson } from "../shared/json.ts";
import { parseOptions } from "../shared/options.ts";
import { positiveInteger, strictObject } from "../shared/schemas.ts";
import { shorten } from "../shared/text.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { type VerifyOptions, verifyOptionsSchema } from "./run-verification.ts";
import { consult } from "./consult.ts";
import { finalAnswer } from "./final-answer.ts";
import { judgeSchema } from "./judge-types.ts";
import { type Finding, findingOf } from "./read-verdict.ts";
import type { Verdict } from "./types.ts";

const voteSchema = strictObject({
  ...verifyOptionsSchema.shape,
  /** How many votes a pass needs. Default: more than half of the voters. */
  quorum: z.optional(positiveInteger),
});

export const judgesSchema = strictObject({
  ...voteSchema.shape,
  judges: z.array(judgeSchema).check(z.minLength(2)),
  /** Also shows the judges the agent's final answer. */
  showClaims: z.optional(z.boolean()),
});

const outputsSchema = strictObject({
  ...voteSchema.shape,
  /** Independent answers to one question. An empty one abstains, and a promise is awaited. */
  outputs: z.readonly(z.array(z.unknown()).check(z.minLength(2))),
  /** The answer that they must agree on. Default: the commonest of them. */
  answer: z.optional(z.unknown()),
});

export interface JudgesOptions extends VerifyOptions, z.input<typeof judgesSchema> {}
export interface OutputsOptions extends VerifyOptions, z.input<typeof outputsSchema> {}

/**
 * What `verify.vote` takes: judges, or answers that must agree.
 *
 * @example
 * const options: VoteOptions = { outputs: ["42", "42", "41"], quorum: 2 };
 */
export type VoteOptions = JudgesOptions | OutputsOptions;

/**
 * The verdict of a vote, with each voter's finding.
 *
 * @example
 * const { disagreement }: VoteVerdict = await verify.vote(trajectory, { outputs: ["42", "42", "41"] });
 */
export interface VoteVerdict extends Verdict {
  /** In the order of the voters. */
  votes: (Finding & { name: string })[];
  /** The share of the votes cast that were in the minority: 0 when unanimous, 0.5 on a tie. */
  disagreement: number;
}

const comparable: z.ZodMiniType = z.lazy(() =>
  z.nullish(
    z.union([z.string(), z.number(), z.boolean(), z.date(), z.array(comparable), z.record(z.string(), comparable)]),
  ),
);

export async function voteVerdict(trajectory: Trajectory, options: VoteOptions): Promise<VoteVerdict> {
  parseOptions("verify.vote", "outputs" in Object(options) ? outputsSchema : judgesSchema, options);
  const voters = ("outputs" in options ? options.outputs : options.judges).length;
  const { quorum = Math.floor(voters / 2) + 1 } = options;
  if (quorum > voters) throw configError(`verify.vote cannot reach a quorum of ${quorum} with ${voters} voters.`);
  if ("outputs" in options) {
    const answerIn = (output: unknown): unknown =>
      typeof output === "string" ? finishedText(output, trajectory) : output;
    const outputs = (await Promise.all(options.outputs)).map(answerIn);
    const answer = "answer" in options && { answer: answerIn(options.answer) };
    const { votes, rival } = compareOutputs({ ...answer, outputs });
    const agreed = outputs[votes.findIndex(({ outcome }) => outcome === "pass")];
    if (!("answer" in options) && findingOf(agreed).outcome === "fail") {
      throw configError(
        `Most outputs of verify.vote say ${shorten(keyOf(agreed)!, 80)}, and agreeing on that would be a pass. ` +
          "Give the `answer` that they should agree on, or pass `judges`.",
      );
    }
    return tally(votes, quorum, rival);
  }
  const votes: VoteVerdict["votes"] = [];
  for (const judge of options.judges) {
    const name = `judge ${votes.length + 1}${judge.name ? ` (${judge.name})` : ""}`;
    votes.push({ name, ...(await consult(trajectory, judge, options.showClaims)) });
  }
  return tally(votes, quorum, votes.filter(({ outcome }) => outcome === "fail").length);
}

/** An output without its reasoning. Empty, so that it abstains, when the model did not finish it. */
function finishedText(output: string, { steps }: Trajectory): string {
  const answer = finalAnswer(
    output,
    steps.filter(({ text }) => text.trim() === output.trim()),
  );
  return answer.unfinished === undefined ? answer.text : "";
}

/** `rival` is the most votes that any other answer has. */
function compareOutputs(options: { outputs: readonly unknown[]; answer?: unknown }): {
  votes: VoteVerdict["votes"];
  rival: number;
} {
  const keys = options.outputs.map(keyOf);
  const counts = new Map<string | undefined, number>();
  for (const key of keys) if (key !== undefined) counts.set(key, (counts.get(key) ?? 0) + 1);
  const ranked = [...counts].sort(([, a], [, b]) => b - a);
  const answer = "answer" in options ? keyOf(options.answer) : ranked[0]?.[0];
  const votes = keys.map((key, index): VoteVerdict["votes"][number] => {
    const name = `output ${index + 1}`;
    if (key === undefined) return { name, outcome: "inconclusive", reason: "it is empty or unfinished." };
    return { name, outcome: key === answer ? "pass" : "fail", reason: shorten(key, 200) };
  });
  return { votes, rival: ranked.find(([key]) => key !== answer)?.[1] ?? 0 };
}

function keyOf(output: unknown): string | undefined {
  const value = typeof output === "string" ? output.trim() : output;
  // As JSON, all maps, sets and errors are alike, and so are all numbers that are not finite.
  if (!comparable.safeParse(value).success) {
    throw configError(
      `verify.vote compares outputs as JSON, which ${shorten(inspect(value, { depth: 1 }), 80)} is not.`,
    );
  }
  return value === "" || value === null ? undefined : canonicalJson(value);
}

function tally(votes: VoteVerdict["votes"], quorum: number, rival: number): VoteVerdict {
  const [ayes = 0, noes = 0] = ["pass", "fail"].map((side) => votes.filter(({ outcome }) => outcome === side).length);
  const abstained = votes.length - ayes - noes;
  const wins = (support: number): boolean => support >= quorum && support > rival;
  const outcome = wins(ayes) ? "pass" : wins(ayes + abstained) ? "inconclusive" : "fail";
  const counted = `${ayes} for, ${noes} against${abstained > 0 ? `, ${abstained} inconclusive` : ""}`;
  return {
    level: "vote",
    name: `vote of ${votes.length}`,
    outcome,
    ...(outcome !== "inconclusive" && { score: ayes / (ayes + noes) }),
    reason: `${counted}; the quorum is ${quorum}${ayes > 0 && ayes === rival ? ", and a tie is no pass" : ""}.`,
    output: votes.map(({ name, outcome, reason }) => `${name}: ${outcome}: ${reason}`).join("\n"),
    votes,
    disagreement: Math.min(ayes, noes) / Math.max(ayes + noes, 1),
  };
}
