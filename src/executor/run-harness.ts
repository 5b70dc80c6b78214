import { performance } from "node:perf_hooks";
import type { DivergenceError } from "../cassette/match/explain.ts";
import { readCalls } from "../cassette/steps/read-calls.ts";
import type { Call, Exchange } from "../cassette/types.ts";
import type { RunFacts } from "../harness/runtime.ts";
import type { AnyHarness } from "../harness/types.ts";
import { readTrajectory } from "../logs/read-trajectory.ts";
import type { Recorder } from "../network/recorder/recorder.ts";
import { enterRun } from "../network/recorder/shared-queue.ts";
import type { FaultOutcome, Routing, Side } from "../network/recorder/types.ts";
import { uncheckedNote } from "../secrets/keyed-marks.ts";
import { withGetter } from "../shared/attachment.ts";
import { messageOf, RetreadError } from "../shared/errors.ts";
import { createTrajectory } from "../trajectory/create-trajectory.ts";
import type { Step, Trajectory } from "../trajectory/types.ts";
import type { Dialogue } from "../user/dialogue.ts";
import type { Execution } from "./execution.ts";
import { answerOf, harnessContext } from "./harness-context.ts";
import { findOutage, type Outage } from "./outage.ts";
import { type StateEntry, workspaceState } from "./state/workspace-state.ts";
import { ToolLog } from "./tool-log.ts";
import type { ChangedFile } from "./workspace.ts";

/** What the recorder saw of one side, the harness or the checks, by the time that it ended. */
export interface SideTraffic {
  readonly calls: readonly Call[];
  readonly refusal: RetreadError | undefined;
  readonly outage: Outage | undefined;
  /** The exchanges that were never asked for. */
  readonly unused: Exchange[];
  readonly explainUnused: (exchanges: Exchange[]) => DivergenceError;
  /** Says which of the script's or log's replies were never asked for. */
  readonly leftOver: string | undefined;
}

/** What came of running a harness once. */
export interface HarnessRun extends SideTraffic {
  readonly routing: Routing;
  /** As far as the run came. */
  readonly trajectory: Trajectory;
  /** The step that each call began. */
  readonly stepOf: ReadonlyMap<Call, Step>;
  readonly changes: readonly ChangedFile[];
  readonly state: readonly StateEntry[];
  readonly facts: RunFacts;
  /** Says which hidden constants could not be compared with the recording. */
  readonly unchecked?: ReturnType<typeof uncheckedNote>;
  /** The crash, timeout or other error that ended the harness. */
  readonly thrown: RetreadError | undefined;
  readonly faults: FaultOutcome | undefined;
  /** Why the simulated user gave no turn. */
  readonly userFailure?: RetreadError;
}

/** Runs the case's harness, or reads its log when it has none. A harness that fails does not make this reject. */
export async function runHarness(execution: Execution): Promise<HarnessRun> {
  const { trial, recorder, workspace } = execution;
  const { options, settings, log } = trial;
  const { routing } = recorder;
  if (!options.harness) {
    const trajectory = Object.assign(await readTrajectory(log!, trial.shown(log!)), { prices: settings.prices });
    const nothing = { stepOf: new Map(), changes: [], state: [], facts: {}, thrown: undefined };
    return { ...trafficOf(execution, "agent"), ...nothing, routing, trajectory, faults: recorder.faults?.outcome() };
  }

  // A reply may hold the workspace's path although the harness never asked for it.
  const { cassette } = routing;
  if (log || (cassette?.hasPlaceholders && cassette.text.includes("{{retread:workspace"))) workspace.open();
  const tools = new ToolLog();
  const dialogue = options.user && new (await import("../user/dialogue.ts")).Dialogue(execution, options.user);
  const start = performance.now();
  const leaveRun = enterRun(recorder);
  const { answer, thrown, facts } = await callHarness(execution, options.harness, tools, dialogue);
  const userFailure = dialogue?.failure;
  const harnessMs = Math.max(0, performance.now() - start - recorder.live.modelMs - recorder.live.queuedMs);
  if (!thrown) await recorder.awaitLateCalls();
  leaveRun();
  recorder.end("agent", thrown !== undefined);

  const traffic = trafficOf(execution, "agent");
  const { parts, stepOf } = readCalls(inRepeatableOrder(recorder));
  if (routing.onMismatch === "ablate" && traffic.unused.length > 0) parts.offPolicyFrom ??= parts.steps.length + 1;
  const changes = workspace.changes();
  const state = workspace.exists
    ? workspaceState(workspace.path, trial.template, workspace.ignored, (path) => workspace.untouched.has(path))
    : [];
  const trajectory = createTrajectory({
    ...parts,
    finalResponse: answer,
    ...(dialogue && { user: dialogue.record }),
    files: changes.map(({ path, change }) => ({ path, change })),
    ignoredFiles: workspace.ignored,
    harnessMs,
    scripted: (trial.script ?? routing.cassette?.scripted) !== undefined,
    prices: settings.prices,
  });
  withGetter(trajectory, "workspace", () => workspace.open());
  tools.settle(trajectory, options.harness);
  const faults = recorder.faults?.outcome();
  const { unchecked: names } = recorder.volatile.bindings;
  const unchecked = names.length > 0 ? uncheckedNote(names) : undefined;
  return { ...traffic, routing, trajectory, stepOf, changes, state, facts, unchecked, thrown, faults, userFailure };
}

export function trafficOf({ recorder, trial }: Execution, side: Side): SideTraffic {
  const calls = recorder.calls.filter(({ judge }) => Boolean(judge) === (side === "judge"));
  const { script } = recorder.routing;
  // A script has its replies left over only once the judges have had their turn.
  const isDone = script?.answersJudges === (side === "judge");
  return {
    calls,
    refusal: recorder.refusalOf(side),
    outage: trial.options.allowProviderErrors ? undefined : findOutage(calls),
    unused: recorder.unused(side),
    explainUnused: (exchanges) => recorder.playback.explainUnused(exchanges),
    leftOver: isDone ? script.standIn.leftOver() : undefined,
  };
}

async function callHarness(
  execution: Execution,
  harness: AnyHarness,
  tools: ToolLog,
  dialogue: Dialogue | undefined,
): Promise<{ answer?: string; thrown?: RetreadError; facts: RunFacts }> {
  const { prompt = "", input } = execution.trial.options;
  const facts: RunFacts = {};
  const context = harnessContext(execution, { prompt, input, tools, report: (more) => Object.assign(facts, more) });
  const name = execution.trial.isSetup ? "It" : `The harness "${harness.name}"`;
  const run = (): unknown => (dialogue ? dialogue.run(harness, context) : harness.run(context));
  try {
    return { facts, answer: answerOf(await execution.within(execution.caller, run, name)) };
  } catch (cause) {
    if (cause instanceof RetreadError) return { facts, thrown: cause };
    return { facts, thrown: new RetreadError("harness-crash", `${name} crashed: ${messageOf(cause)}`, { cause }) };
  }
}

/** In a replay the order of the cassette, which is the same in every run, takes the place of the order of arrival. */
function inRepeatableOrder({ calls }: Recorder): readonly Call[] {
  if (calls.some(({ source }) => source === "live" || source === "script")) return calls;
  const recorded = calls.filter(({ exchange }) => exchange).sort((a, b) => b.exchange!.index - a.exchange!.index);
  return calls.map((call) => (call.exchange ? recorded.pop()! : call));
}
