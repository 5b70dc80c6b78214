import { inspect } from "node:util";
import { billReader } from "../cassette/bill.ts";
import { acceptancesDir } from "../cassette/changes/acceptances.ts";
import { changesOf, isStale } from "../cassette/changes/drift.ts";
import { DivergenceError } from "../cassette/match/explain.ts";
import { commandsOf } from "../network/channels/command/commands.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { type Call, type Cassette, partyOf, type Traffic } from "../cassette/types.ts";
import { type FailureClass, messageOf, RetreadError } from "../shared/errors.ts";
import { mapStrings } from "../shared/json.ts";
import { shorten } from "../shared/text.ts";
import { sumCharges } from "../trajectory/prices.ts";
import type { Bill, TrajectoryParts, Usage } from "../trajectory/types.ts";
import { sumUsage, totalTokens } from "../trajectory/usage.ts";
import { behaviourOf, stableTextsOf } from "./behaviour.ts";
import { briefingsOf } from "./briefings.ts";
import type { CheckRun } from "./run-checks.ts";
import { detailOf } from "./detail.ts";
import type { Execution } from "./execution.ts";
import { observedOf } from "./observed.ts";
import type { HarnessRun } from "./run-harness.ts";
import type { Trial } from "./trial.ts";
import { levelOf, namedScoresOf } from "./verdict.ts";
import type { TrialResult } from "./types.ts";

/** All that is known of a trial once it has ended. */
export interface EndedTrial {
  trial: Trial;
  execution: Execution | undefined;
  run: HarnessRun | undefined;
  checks: CheckRun | undefined;
  /** The cassette that the run replayed or made. */
  cassette: Cassette | undefined;
  error: unknown;
  notes: string[];
  /** The earlier executions, after which the trial started again. */
  retried: Execution[];
  /** How many of them a provider error ended. */
  providerRetries: number;
  durationMs: number;
  keptWorkspace: string | undefined;
}

const NOT_JUDGED = new Set<FailureClass>(["harness-crash", "provider-error", "bad-configuration", "inconclusive"]);
const MOST_RENAMINGS = 200;
const MOST_INNER_ERRORS = 10;

function failureClassOf(error: unknown): FailureClass | undefined {
  return error === undefined ? undefined : error instanceof RetreadError ? error.failureClass : "failed-check";
}

export function resultOf(ended: EndedTrial): TrialResult {
  const { trial, execution, run, checks, cassette, error } = ended;
  const { secrets, log, shown } = trial;
  secrets.addEnvironment();
  const failureClass = failureClassOf(error);
  const trajectory = run?.trajectory;
  const calls = execution?.recorder.calls ?? [];
  const stable = execution && stableTextsOf(execution, cassette);
  const { output = String, prompt = String } = stable ?? {};
  const paidEarlier = ended.retried.flatMap(({ recorder }) => recorder.live.bills);
  const executions = new Set([...ended.retried, ...(execution ? [execution] : [])]);
  const paid = [...executions].flatMap(({ recorder }) => recorder.live.bills);
  const tokensOf = (bills: Bill[]): number => totalTokens(usageOf(bills));
  const differences = commandsOf(execution?.recorder)?.differences;
  const unseen = [...new Set([...executions].flatMap(({ recorder }) => [...recorder.unseen]))];
  const verdicts = checks?.verdicts ?? [];
  const fromStep = trajectory?.offPolicyFrom;
  const charges =
    fromStep === undefined ? sumCharges([...(trajectory?.steps ?? []), ...(trajectory?.otherBills ?? [])]) : undefined;
  const isScripted = calls.some(({ source, kind }) => kind === "model" && source === "handler");

  const result: Omit<TrialResult, "detail"> = {
    ...run?.facts,
    trial: trial.trial,
    status: !failureClass ? "passed" : NOT_JUDGED.has(failureClass) ? "errored" : "failed",
    failureClass,
    message: error === undefined ? undefined : describeError(error, secrets),
    score: scoreOf(failureClass, verdicts),
    scores: namedScoresOf(verdicts),
    verificationLevel: levelOf(verdicts),
    verdicts,
    unenforcedVerdicts: checks?.unenforced.length ? checks.unenforced : undefined,
    faults: run?.faults?.fired.length ? run.faults.fired : undefined,
    divergence: error instanceof DivergenceError ? error.divergence : undefined,
    mode: trial.settings.mode,
    scripted: isScripted || (trial.script ?? cassette?.scripted) !== undefined,
    log: (log && (trial.options.harness ? "replayed" : "analysis")) || undefined,
    offPolicy: fromStep === undefined ? undefined : { fromStep, requestCharsDelta: charsDeltaOf(execution!) },
    unrecordedPrompt: error && error === run?.routing.noCassette ? ([trial.options.prompt].flat()[0] ?? "") : undefined,
    cassette: cassette && shown(trial.cassettePath),
    usage: charges && usageByModel(charges),
    charges,
    judgeUsage: usageOf(billsOf(checks?.calls ?? [])),
    user: trajectory?.user && {
      turns: trajectory.user.messages.filter(({ from }) => from === "user").length,
      ended: trajectory.user.ended,
      usage: usageOf(billsOf(calls.filter((call) => partyOf(call) === "user"))),
    },
    tokensSpent: tokensOf(paid),
    uncountedCalls: paid.filter(({ isUnknown }) => isUnknown).length || undefined,
    unseen: unseen.length > 0 ? unseen : undefined,
    hasUncheckedConstants: run?.unchecked && true,
    tokensSaved: Math.max(
      0,
      tokensOf(billsOf(calls.filter(({ source }) => source === "cassette"))) - tokensOf(paidEarlier),
    ),
    steps: trajectory?.steps.length ?? 0,
    toolCalls: trajectory?.toolCalls.length ?? 0,
    toolErrors:
      (trajectory?.toolCalls.filter(({ status }) => status === "error").length ?? 0) +
      (trajectory?.innerToolErrors?.length ?? 0),
    durationMs: ended.durationMs,
    providerRetries: ended.providerRetries,
    renamings: execution ? renamingsOf(execution) : [],
    commandOutputs: differences?.length ? differences : undefined,
    notes: [
      ...(trajectory?.notes ?? []),
      ...ended.notes,
      ...(run?.unchecked?.isRequired === false ? [run.unchecked.message] : []),
      ...unseen.map((what) => `Retread could not see the traffic of ${what}, so the tokens spent are unknown.`),
      ...(run && checks ? caveatsOf(run, checks) : []),
    ],
    keptWorkspace: ended.keptWorkspace,
    dependencies: [
      trial.files.plain,
      trial.files.faulted ?? [],
      trial.templateReads,
      log ?? [],
      checks?.dependencies ?? [],
      calls.some(({ drift }) => drift) ? acceptancesDir(trial.settings.cassettesDir) : [],
    ].flat(),
    observed: observedOf(trial, run, cassette, prompt),
  };
  const behaviour = checks && behaviourOf({ execution: execution!, run: run! }, cassette, output);
  // What the cassette holds as it is stays in a baseline. Only the digests there follow format 1's narrower search.
  const hidden = cassette?.format === 1 ? mapStrings(behaviour, stable!.secrets) : behaviour;
  // The detail comes first, since it may show a value to be a secret.
  const detail = detailOf(run, secrets);
  return {
    ...secrets.redactAll(result),
    ...standingOf(ended, calls),
    behaviour: hidden && (cassette ? hidden : secrets.redactAll(hidden)),
    detail,
    // Last, since it finds secrets only in a briefing that is new to this process.
    briefings: run && briefingsOf(run, secrets, prompt),
  };
}

/** How a trial stands to its recording. An ablation that is a variant differs by design, so it lists no change. */
function standingOf(
  { trial, error }: EndedTrial,
  calls: readonly Call[],
): Pick<TrialResult, "stale" | "changes" | "acceptances"> {
  // Only the texts are redacted: a pattern for personal data may also match a digest.
  const { redact } = trial.secrets;
  const changes = changesOf(calls, error).map((each) => ({
    ...each,
    where: redact(each.where),
    diff: redact(each.diff),
    ...(each.wholeDiff && { wholeDiff: redact(each.wholeDiff) }),
  }));
  const acceptances = [...new Set(calls.flatMap(({ drift }) => drift?.acceptances ?? []))];
  return {
    stale: (changes.length === 0 && calls.some(isStale)) || undefined,
    changes: changes.length > 0 && trial.recordingOf === undefined ? changes : undefined,
    acceptances: acceptances.length > 0 ? acceptances : undefined,
  };
}

/** What weakens the evidence of a trial that was checked. */
function caveatsOf({ outage, trajectory }: HarnessRun, checks: CheckRun): string[] {
  const judgeModels = new Set(checks.calls.map(({ decoded }) => decoded?.model));
  const shared = trajectory.steps.find(({ model }) => judgeModels.has(model));
  return [
    ...(outage ? [`The harness went on after a provider error. ${outage.error.message.split("\n")[0]}`] : []),
    ...(trajectory.innerToolErrors ?? [])
      .slice(0, MOST_INNER_ERRORS)
      .map(({ name, message }) => `The tool ${name} failed inside the harness: ${message.split("\n")[0]}`),
    ...(shared ? [`The judge is the agent's own model, ${shared.model}.`] : []),
  ];
}

/** How many more characters the off-policy requests held than the recorded ones. */
function charsDeltaOf({ recorder: { calls, volatile } }: Execution): number {
  const textOf = ({ request }: Traffic): string => JSON.stringify(request.body ?? "");
  return calls
    .filter(({ offPolicy }) => offPolicy)
    .reduce((sum, call) => sum + textOf(call).length - volatile.known.expand(textOf(call.exchange!)).length, 0);
}

/** An assertion's message may abridge the values that it compared. */
function describeError(error: unknown, { redact }: Secrets): string {
  const { expected, actual } = (error ?? {}) as { expected?: unknown; actual?: unknown };
  const message = messageOf(error);
  if ((expected ?? actual) === undefined || !/…|\{ Object \(|\[ Array\(/.test(message)) return message;
  const show = (value: unknown): string => shorten(redact(inspect(value, { depth: 6, maxStringLength: null })), 2000);
  return `${message}\nExpected: ${show(expected)}\nReceived: ${show(actual)}`;
}

function scoreOf(failureClass: FailureClass | undefined, verdicts: TrialResult["verdicts"]): number | undefined {
  if (failureClass === "failed-check" || failureClass === "timeout") return 0;
  if (failureClass !== undefined && failureClass !== "failed-verification") return undefined;
  const scores = verdicts.map(({ score, outcome }) => score ?? Number(outcome === "pass"));
  return scores.length > 0 ? scores.reduce((sum, score) => sum + score) / scores.length : Number(!failureClass);
}

/** The bills of some calls, with those of the calls inside replayed tools. */
function billsOf(calls: readonly Call[]): Bill[] {
  const parts: TrajectoryParts = { steps: [] };
  for (const call of calls) call.channel.trace(call, parts);
  const billOf = billReader();
  return [...calls.flatMap((call) => billOf(call) ?? []), ...(parts.otherBills ?? [])];
}

function usageOf(bills: Bill[]): Usage {
  return sumUsage(bills.flatMap(({ usage }) => usage ?? []));
}

function usageByModel(bills: Bill[]): Record<string, Usage> {
  const models = [...new Set(bills.map(({ model }) => model))];
  return Object.fromEntries(models.map((name) => [name, usageOf(bills.filter(({ model }) => model === name))]));
}

function renamingsOf({ recorder: { volatile } }: Execution): TrialResult["renamings"] {
  const ids = [...volatile.renamings.pairs].filter(([recorded, current]) => recorded !== current);
  return [
    ...volatile.known.renamings(),
    ...ids.slice(0, MOST_RENAMINGS).map(([recorded, current]) => ({ recorded, current })),
  ];
}
