import { isCutOff } from "../protocols/finish-reasons.ts";
import { isObject } from "../shared/json.ts";
import { shorten } from "../shared/text.ts";
import { excerpt } from "./excerpt.ts";
import { cutOffReason, finalAnswer, type SeenReply } from "./final-answer.ts";
import { jsonObjects } from "./json-objects.ts";
import type { Verdict } from "./types.ts";

export type Finding = Omit<Verdict, "level" | "name">;

/**
 * What a judge may return. Text is read as a model's reply.
 *
 * @example
 * const judgement: Judgement = { pass: false, reason: "It edited the tests." };
 */
export type Judgement =
  | boolean
  | string
  | (({ pass: boolean } | { outcome: Verdict["outcome"] }) & { score?: number; reason?: string });

const VERDICT_KEYS = ["verdict", "outcome", "pass"];
const OUTCOMES = new Map<unknown, Verdict["outcome"]>([
  [true, "pass"],
  ["pass", "pass"],
  [false, "fail"],
  ["fail", "fail"],
  ["inconclusive", "inconclusive"],
]);
const VERDICT_LINE =
  /^[ \t>#*_`]*(?:(?:final )?verdict[ *_`]*:[ *_`]*(pass|fail|inconclusive)(?=[*_`]*(?:[.,:]| [-–—]|[ \t]*$))|(pass|fail|inconclusive)[*_`.! \t]*$)/gim;
/** A tag that opens a reply. Those that name the answer stay open when their end is the request's stop sequence. */
const FIRST_TAG = /^\s*<(?!answer|verdict|result|output|response|final|json)([a-z][\w:-]*)>/i;
const MAX_REPLY_CHARS = 1_000_000;

/**
 * What a judge's return value says. Anything unclear is inconclusive, never a pass or a fail.
 * `replies` are those of the models that the judge asked.
 */
export function findingOf(judgement: unknown, replies: readonly SeenReply[] = []): Finding {
  if (typeof judgement === "string") return { ...readReply(judgement, replies), output: excerpt(judgement, 60) };
  const last = replies.at(-1);
  if (last && isCutOff(last.finishReason)) return unclear(cutOffReason(last));
  const finding = readObject(typeof judgement === "boolean" ? { pass: judgement } : judgement);
  return finding ?? unclear("the judge returned no verdict. Return true, false or { pass, score, reason }.");
}

function readReply(whole: string, replies: readonly SeenReply[]): Finding {
  if (whole.length > MAX_REPLY_CHARS) return unclear("the reply is longer than a million characters.");
  const answer = finalAnswer(whole, replies);
  if (answer.unfinished !== undefined) return unclear(answer.unfinished);
  const reply = answer.text;
  const tag = FIRST_TAG.exec(reply)?.[1];
  if (tag && !reply.includes(`</${tag}>`)) return unclear(`the reply is unfinished: <${tag}> is never closed.`);
  const lines = [...reply.matchAll(VERDICT_LINE)].map((match) => ({
    value: { verdict: match[1] ?? match[2] },
    inSentence: false,
  }));
  const stated = [...lines, ...jsonObjects(reply)].flatMap(({ value, inSentence }) => {
    const finding = readObject(value);
    return finding ? [{ finding, inSentence }] : [];
  });
  // A judge that quotes a verdict planted in the evidence must not be taken to have given it.
  const outcomes = new Set(stated.map(({ finding }) => finding.outcome));
  if (outcomes.size > 1) return unclear("the reply holds conflicting verdicts.");
  return stated.findLast(({ inSentence }) => !inSentence)?.finding ?? unclear("the reply holds no readable verdict.");
}

function readObject(value: unknown): Finding | undefined {
  if (!isObject(value)) return undefined;
  const stated = VERDICT_KEYS.map((key) => value[key]).filter((word) => word !== undefined);
  if (stated.length === 0) return undefined;
  const [outcome, ...others] = new Set(
    stated.map((word) => OUTCOMES.get(typeof word === "string" ? word.trim().toLowerCase() : word)),
  );
  if (!outcome || others.length > 0) return unclear(`the verdict ${show(stated)} is neither a pass nor a fail.`);
  const reason = typeof value.reason === "string" && value.reason ? value.reason : "no reason was given.";
  if (outcome === "inconclusive") return unclear(reason);
  const score = value.score ?? (outcome === "pass" ? 1 : 0);
  if (typeof score === "number" && score >= 0 && score <= 1) return { outcome, score, reason };
  return unclear(`the score ${show([score])} is not a number from 0 to 1.`);
}

function unclear(reason: string): Finding {
  return { outcome: "inconclusive", reason };
}

function show(values: unknown[]): string {
  return shorten(values.map((value) => JSON.stringify(value)).join(" and "), 60);
}
