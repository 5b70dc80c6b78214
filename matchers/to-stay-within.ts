import { busyMs } from "../src/trajectory/metrics.ts";
import { costOfCall } from "../src/trajectory/prices.ts";
import type { Step, Trajectory } from "../src/trajectory/types.ts";
import { totalTokens } from "../src/trajectory/usage.ts";
import { checkFields, type Kind, Misuse } from "./support/arguments.ts";
import { defineMatcher } from "./support/define-matcher.ts";
import { unreadSteps } from "./support/doubts.ts";
import { paragraphs, section, show } from "./support/show.ts";
import type { Budget } from "./types.ts";

/** How much was used. With a doubt, it is only the part that is known. */
interface Used {
  amount: number;
  doubt?: string;
  /** What each step added, where steps differ in that. */
  byStep?: number[];
}

const limit: Kind = ["a number from 0 up", (value) => Number.isFinite(value) && (value as number) >= 0];

const METERS: Record<keyof Budget, (trajectory: Trajectory) => Used> = {
  steps: ({ steps }) => ({ amount: steps.length }),
  toolCalls: ({ toolCalls }) => ({ amount: toolCalls.length }),
  tokens: (trajectory) => addUp(trajectory, (step) => totalTokens(step.usage)),
  costUsd: (trajectory) =>
    addUp(
      trajectory,
      (step) =>
        costOfCall(step.model, step.usage, trajectory.prices) ??
        `The model ${show(step.model)} has no known price. Give it one in agentEvals({ prices }).`,
    ),
  seconds: ({ steps, harnessMs, offPolicyFrom, scripted }) => ({
    amount: (busyMs(steps.slice(0, (offPolicyFrom ?? Infinity) - 1)) + (harnessMs ?? 0)) / 1000,
    doubt:
      harnessMs === undefined || (!scripted && steps.some((step) => !step.timing))
        ? "The run was not timed throughout, as a log is not. Record the case with its harness."
        : offPolicy(offPolicyFrom),
  }),
};

export const toStayWithin = defineMatcher("toStayWithin", (trajectory, budget) => {
  checkFields("the budget", budget, Object.fromEntries(Object.keys(METERS).map((key) => [key, limit])));
  const limits = Object.entries(budget).filter(([, most]) => most !== undefined) as [keyof Budget, number][];
  if (limits.length === 0) throw new Misuse(`the budget sets no limit. Use ${Object.keys(METERS).join(", ")}.`);

  const rows = limits.map(([key, most]) => {
    const used = METERS[key](trajectory);
    // Twelve digits drop the error of adding many small prices, which would break a limit that is met exactly.
    return { key, most, ...used, over: Number(used.amount.toPrecision(12)) > most };
  });
  const broken = rows.filter((row) => row.over);
  const pass = broken.length === 0;
  return {
    pass,
    claim: `stay within ${show(budget)}`,
    doubt: pass && (unreadSteps(trajectory) || rows.find((row) => row.doubt)?.doubt),
    evidence: () =>
      paragraphs(
        section("It used", rows, ({ key, most, amount, doubt, over }) => {
          return `${key}: ${doubt ? "at least " : ""}${figure(amount)} of ${figure(most)}${over ? " (over)" : ""}`;
        }),
        ...broken.map(({ key, byStep }) => byStep && dearestSteps(key, byStep)),
      ),
  };
});

/** Sums an amount over the steps. `amountOf` returns a doubt for a step that it cannot measure. */
function addUp({ steps, offPolicyFrom = Infinity }: Trajectory, amountOf: (step: Step) => number | string): Used {
  let doubt = offPolicy(offPolicyFrom);
  const byStep = steps.slice(0, offPolicyFrom - 1).map((step, index) => {
    const amount = step.usageUnknown
      ? `The provider gave no token counts for step ${index + 1}. ` +
        "For a Chat Completions stream, send stream_options: { include_usage: true }, and record again."
      : amountOf(step);
    if (typeof amount === "number") return amount;
    doubt ??= amount;
    return 0;
  });
  return { amount: byStep.reduce((sum, amount) => sum + amount, 0), doubt, byStep };
}

function offPolicy(from = Infinity): string | undefined {
  if (from === Infinity) return undefined;
  return `From step ${from} on, requests differ from the recording, so what they would use is unknown. Run with RETREAD_MODE=heal.`;
}

function dearestSteps(key: string, byStep: number[]): string {
  const dearest = [...byStep.entries()].sort(([, a], [, b]) => b - a).slice(0, 3);
  return section(
    `The steps with the most ${key}`,
    dearest,
    ([index, amount]) => `step ${index + 1}: ${figure(amount)}`,
  );
}

function figure(amount: number): string {
  return amount.toLocaleString("en-US", { maximumFractionDigits: amount < 10 ? 6 : 2 });
}
