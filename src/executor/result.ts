import { inspect } from "node:util";
import { DivergenceError } from "../cassette/match/explain.ts";
import { addEnvironmentSecrets, redact, redactAll } from "../cassette/redact.ts";
import type { Call, Cassette } from "../cassette/types.ts";
import { stableText } from "../cassette/volatile/stable-text.ts";
import { type FailureClass, messageOf, RetreadError } from "../shared/errors.ts";
import { shorten } from "../shared/text.ts";
import type { Step, Usage } from "../trajectory/types.ts";
import { sumUsage, totalTokens } from "../trajectory/usage.ts";
import { behaviourOf } from "./behaviour.ts";
import type { Checks } from "./checks.ts";
import { detailOf } from "./detail.ts";
import type { Execution } from "./execution.ts";
import { observedOf } from "./observed.ts";
import type { TrialPlan } from "./plan.ts";
import type { TrialResult } from "./types.ts";

/** All that is known of a trial once it has ended. */
export interface Ended {
  plan: TrialPlan;
  execution: Execution | undefined;
  checks: Checks | undefined;
  /** The recording that the run replayed or made. */
  cassette: Cassette | undefined;
  error: unknown;
  notes: string[];
  /** The calls of earlier attempts, which a provider error ended. */
  earlierCalls: Call[];
  providerRetries: number;
  durationMs: number;
  keptWorkspace: string | undefined;
}

const NOT_JUDGED = new Set<FailureClass>(["harness-crash", "provider-error", "bad-configuration", "inconclusive"]);
const MOST_RENAMINGS = 200;

function failureClassOf(error: unknown): FailureClass | undefined {
  return error === undefined ? undefined : error instanceof RetreadError ? error.failureClass : "failed-check";
}

export function resultOf(ended: Ended): TrialResult {
  const { plan, execution, checks, cassette, error } = ended;
  const { spec, mode, log, shown } = plan;
  addEnvironmentSecrets();
  const failureClass = failureClassOf(error);
  const trajectory = execution?.trajectory;
  const calls = execution?.session.calls ?? [];
  const stable = execution ? stableText(execution.volatile, cassette) : (text: string): string => text;
  const tokensOf = (some: Call[], source: Call["source"]): number =>
    totalTokens(usageOf(some.filter((call) => call.source === source)));
  const spentEarlier = tokensOf(ended.earlierCalls, "live");
  const verdicts = checks?.verdicts ?? [];
  const fromStep = trajectory?.offPolicyFrom;
  const isScripted = calls.some(({ source, kind }) => kind === "model" && source === "handler");

  const result: Omit<TrialResult, "detail"> = {
    ...execution?.facts,
    trial: spec.trial,
    status: !failureClass ? "passed" : NOT_JUDGED.has(failureClass) ? "errored" : "failed",
    failureClass,
    message: error === undefined ? undefined : describeError(error),
    score: scoreOf(failureClass, verdicts),
    verificationLevel: checks?.level ?? "none",
    verdicts,
    mode,
    scripted: isScripted || (plan.script ?? cassette?.scripted) !== undefined,
    log: (log && (spec.options.harness ? "replayed" : "analysis")) || undefined,
    offPolicy:
      fromStep === undefined ? undefined : { fromStep, requestCharsDelta: execution!.session.misses.charsDelta },
    cassette: cassette && shown(plan.cassettePath),
    usage: fromStep === undefined ? usageByModel(trajectory?.steps ?? []) : undefined,
    judgeUsage: usageOf(checks?.judgeCalls ?? []),
    tokensSpent: tokensOf(calls, "live") + spentEarlier,
    tokensSaved: Math.max(0, tokensOf(calls, "cassette") - spentEarlier),
    steps: trajectory?.steps.length ?? 0,
    toolCalls: trajectory?.toolCalls.length ?? 0,
    toolErrors: trajectory?.toolCalls.filter(({ status }) => status === "error").length ?? 0,
    durationMs: ended.durationMs,
    providerRetries: ended.providerRetries,
    renamings: execution ? renamingsOf(execution) : [],
    notes: [...(trajectory?.notes ?? []), ...ended.notes],
    keptWorkspace: ended.keptWorkspace,
    dependencies: [plan.cassettePath, plan.template ?? [], log ?? [], checks?.dependencies ?? []].flat(),
    behaviour: checks && behaviourOf(execution!, cassette, stable),
    observed: observedOf(execution, cassette, stable),
  };
  return {
    ...redactAll(result),
    detail: detailOf(execution, error instanceof DivergenceError ? error.divergence : undefined),
  };
}

/** An assertion's message may abridge the values that it compared. */
function describeError(error: unknown): string {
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

/** A poll brings a reply's token counts a second time. */
function usageOf(calls: Call[]): Usage {
  const counted = new Set(
    calls
      .filter(({ request, decoded }) => request.method !== "GET" && decoded?.usage)
      .map(({ decoded }) => decoded!.id),
  );
  const isRepeat = ({ request, decoded }: Call): boolean =>
    request.method === "GET" && counted.size === counted.add(decoded!.id).size;
  return sumUsage(calls.filter((call) => call.decoded?.usage && !isRepeat(call)).map(({ decoded }) => decoded!.usage!));
}

function usageByModel(steps: Step[]): Record<string, Usage> {
  const models = [...new Set(steps.map(({ model }) => model))];
  return Object.fromEntries(
    models.map((name) => [name, sumUsage(steps.filter(({ model }) => model === name).map(({ usage }) => usage))]),
  );
}

function renamingsOf({ volatile }: Execution): TrialResult["renamings"] {
  const ids = [...volatile.renamings.pairs].filter(([recorded, current]) => recorded !== current);
  return [
    ...volatile.known.renamings(),
    ...ids.slice(0, MOST_RENAMINGS).map(([recorded, current]) => ({ recorded, current })),
  ];
}
