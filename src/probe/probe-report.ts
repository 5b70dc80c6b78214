import { withInterval } from "../report/format.ts";
import { caseName } from "../results/case-name.ts";
import { tally } from "../results/statistics/measures.ts";
import { percent } from "../shared/percent.ts";
import { plainLine } from "../shared/plain-text.ts";
import { describeChange } from "../shared/text-diff.ts";
import { count, shellWord } from "../shared/text.ts";
import type { Price } from "../trajectory/types.ts";
import { describeAction } from "./action.ts";
import { hasMoved } from "./rounds.ts";
import { describeSpend, type Spend, spendOf } from "./spend.ts";
import type { SurveyedTrial } from "./types.ts";
import { probeVerdict, type ProbeVerdict } from "./verdict.ts";

/**
 * One step of the sample. An action is its tool calls, or `answers`.
 *
 * @example
 * const moved: ProbedStep[] = (await runProbe({ maxTokens: 500_000 })).steps.filter(({ moved }) => moved);
 */
export interface ProbedStep extends Pick<SurveyedTrial, "id" | "variant" | "trial"> {
  step: number;
  recorded: string;
  /** The actions for the recorded request and for the current one, each time that they were sent. */
  control: string[];
  current: string[];
  moved: boolean;
  failure?: string;
}

/**
 * What `runProbe` found: its verdict, the sampled steps, and what they cost.
 *
 * @example
 * const { verdict, tokensSpent }: ProbeReport = await runProbe({ maxTokens: 500_000 });
 */
export interface ProbeReport extends ProbeVerdict {
  tokensSpent: number;
  spent: Spend;
  steps: ProbedStep[];
  /** The command that records the cases whose steps moved. */
  heal?: string;
  notes: string[];
}

export interface ProbeFacts {
  /** The trials as the run that asked the model saw them. */
  trials: SurveyedTrial[];
  /** How many steps were drawn. */
  sampled: number;
  gaps: string[];
  notes: string[];
  seed: number;
  prices: Record<string, Price>;
  /** The start of the command that records a case. Missing when that would not record what was probed. */
  healCommand: string | undefined;
}

const MOST_SHOWN = 10;
const HEADLINES = {
  changed:
    "Changed: the agent acts differently, by more than the model's own noise. Whether it is better takes a recording.",
  "within noise": "Within noise: this sample shows no change in what the agent does. A rare one could still be there.",
  inconclusive: "Inconclusive: this sample cannot show whether the agent acts differently.",
};

export function probeReport({ trials, sampled, gaps, notes, seed, prices, healCommand }: ProbeFacts): ProbeReport {
  const asked = trials.flatMap(({ id, variant, trial, steps }) =>
    steps.flatMap(({ step, asked: replies }) => (replies ? [{ id, variant, trial, step, ...replies }] : [])),
  );
  const failures = Object.entries(tally(asked.map(({ failure }) => failure))).sort(([, a], [, b]) => b! - a!);
  const failed = asked.filter(({ failure }) => failure).length;
  const allGaps = [
    ...gaps,
    ...(asked.length < sampled
      ? [`${count(sampled - asked.length, "sampled step")} did not come again in the second replay.`]
      : []),
    ...(failed > 0 ? [`${count(failed, "step")} could not be asked in full. ${failures[0]![0]}`] : []),
  ];
  const steps = asked.map(({ rounds, recorded, bills: _counted, ...rest }) => ({
    ...rest,
    recorded: describeAction(recorded),
    control: rounds.map(({ control }) => describeAction(control)),
    current: rounds.map(({ current }) => describeAction(current)),
    moved: hasMoved({ recorded, rounds }),
  }));
  const spent = spendOf(
    asked.flatMap(({ bills }) => bills),
    prices,
  );
  const movedIds = new Set(steps.filter(({ moved }) => moved).map(({ id }) => id));
  const flags = [...movedIds].map((id) => `--id${id.startsWith("-") ? "=" : " "}${shellWord(id)}`);
  const heal = healCommand && flags.length > 0 ? [healCommand, ...flags].join(" ") : undefined;
  return { ...probeVerdict(asked, seed, allGaps), tokensSpent: spent.tokens, spent, steps, heal, notes };
}

export function probeText({ verdict, changed, noise, doubts, notes, spent, steps, heal }: ProbeReport): string {
  const moved = steps.filter((step) => step.moved);
  const shares = changed &&
    noise && [
      `Of ${count(steps.filter(({ control }) => control.length > 0).length, "step")}, another action than the recorded one came`,
      `  for the current request at   ${withInterval(changed, percent)}`,
      `  for the recorded request at  ${withInterval(noise, percent)}`,
    ];
  const shown = moved.slice(0, MOST_SHOWN).map((step) => {
    const where = `${plainLine(caseName(step))}${step.trial > 0 ? `, trial ${step.trial}` : ""}, step ${step.step}`;
    const old = step.control.includes(step.recorded) ? step.recorded : step.control.at(-1)!;
    return `  ${where}\n${describeChange(old, step.current.at(-1)!).replace(/^/gm, "    ")}`;
  });
  const unlisted =
    moved.length > MOST_SHOWN ? [`  and ${count(moved.length - MOST_SHOWN, "more step")}, which --json lists`] : [];
  return [
    [HEADLINES[verdict], ...doubts, ...notes],
    shares ?? [],
    moved.length > 0 ? [`${count(moved.length, "step")} moved (- before, + now):`, ...shown, ...unlisted] : [],
    heal ? ["To record those cases and run their checks:", `  ${heal}`] : [],
    [`Spent: ${describeSpend(spent)}.`],
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
