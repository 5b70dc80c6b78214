import { summarize } from "../../src/results/summarize.ts";
import { sumUsage } from "../../src/trajectory/usage.ts";

const ERRORS = ["harness-crash", "provider-error", "inconclusive", "bad-configuration"];

/** A trial from its outcome: a score, which passes from 0.5 on, or a failure class. */
export function trial(outcome, index = 0) {
  const isScore = typeof outcome === "number";
  const status = isScore && outcome >= 0.5 ? "passed" : ERRORS.includes(outcome) ? "errored" : "failed";
  return {
    trial: index,
    status,
    failureClass: status === "passed" ? undefined : isScore ? "failed-check" : outcome,
    score: isScore ? outcome : undefined,
    usage: { model: sumUsage([{ inputTokens: 90, outputTokens: 10 }]) },
    observed: { models: ["model"], providers: [] },
    steps: 2,
    tokensSpent: 0,
    tokensSaved: 100,
    notes: [],
  };
}

/** A case from the outcomes of its trials. */
export function result(id, outcomes, more = {}) {
  const trials = outcomes.map(trial);
  const worst = trials.find(({ status }) => status === "errored") ?? trials.find(({ status }) => status === "failed");
  const scores = trials.flatMap(({ score }) => score ?? []);
  return {
    id,
    file: "a.bench-case.ts",
    tags: [],
    status: worst?.status ?? "passed",
    failureClass: worst?.failureClass ?? null,
    verificationLevel: "none",
    score: scores.length > 0 ? scores.reduce((a, b) => a + b) / scores.length : undefined,
    flaky: false,
    trials,
    ...more,
  };
}

export const summaryOf = (cases, context = {}) =>
  summarize(cases, { mode: "replay", seed: 0, errors: [], missing: [], warnings: [], ...context });

export const reportOf = (cases, context) => ({ summary: summaryOf(cases, context), cases });

/** Numbers from 0 to 1 (mulberry32), from another generator than the one under test. */
export function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}
