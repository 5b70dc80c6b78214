import { existsSync } from "node:fs";
import { billOf } from "../cassette/bill.ts";
import { type Call, partyOf } from "../cassette/types.ts";
import type { AdapterContext, RunFacts } from "../harness/runtime.ts";
import type { AnyHarness } from "../harness/types.ts";
import { currentCaller, networkOf, withCaller } from "../network/case-network.ts";
import type { Recorder } from "../network/recorder/recorder.ts";
import type { Caller } from "../network/recorder/types.ts";
import type { ModelReply } from "../protocols/types.ts";
import { withGetter } from "../shared/attachment.ts";
import { digest } from "../shared/digest.ts";
import { textOrJson } from "../shared/json.ts";
import { sumUsage, totalTokens } from "../trajectory/usage.ts";
import type { Execution } from "./execution.ts";
import { ToolLog } from "./tool-log.ts";

export interface Task {
  prompt: string | string[];
  input?: unknown;
  /** In place of the execution's own. */
  workspace?: string;
  /** Keeps the folders that this harness makes apart from another's. */
  folderPrefix?: string;
  tools: ToolLog;
  report?: (facts: RunFacts) => void;
}

/** What a harness's `run` is given. */
export function harnessContext(execution: Execution, task: Task): AdapterContext<unknown, string | string[]> {
  const { trial, workspace, recorder } = execution;
  const { id, settings } = trial;
  const caller = (): Caller => currentCaller(recorder) ?? execution.caller;
  const context: Omit<AdapterContext<unknown, string | string[]>, "workspace"> = {
    prompt: task.prompt,
    input: task.input,
    signal: execution.signal,
    trial: trial.trial,
    seed: Number.parseInt(digest(`${settings.seed} ${id} ${trial.trial}`).slice(0, 7), 16),
    tool: task.tools.wrapper(recorder, caller),
    agent: (agent, work) =>
      withCaller(recorder, partyOf(caller()) === "agent" ? { ...caller(), agent } : caller(), work),
    runtime: {
      root: settings.root,
      caseDir: trial.caseDir,
      template: trial.templateReads.find((path) => existsSync(path)),
      secrets: trial.secrets,
      network: () => networkOf(recorder, caller()),
      folder: (name) => workspace.folder((task.folderPrefix ?? "") + name),
      rename: (name, value) => recorder.volatile.known.add(name, value),
      toolOutcome: (callId, failed) => task.tools.noteOutcome(callId, failed),
      lastText: (agent) => lastText(recorder, agent),
      replies: (agent) => repliesOf(recorder.calls.filter((call) => call.agent === agent)),
      tokensUsed: () => totalTokens(sumUsage(recorder.calls.map(({ decoded }) => decoded?.usage ?? {}))),
      bills: () => recorder.calls.flatMap((call) => (call.reply ? (billOf(call) ?? []) : [])),
      prices: settings.prices,
      guardModelCalls: (guard) => recorder.guardModelCalls(guard),
      report: (facts) => task.report?.(facts),
    },
  };
  return withGetter(context, "workspace", () => task.workspace ?? workspace.open());
}

/** Runs a judge's or a simulated user's harness as `caller`, and gives its answer. */
export async function askHarness(
  execution: Execution,
  caller: Caller & { agent: string },
  harness: AnyHarness,
  task: Omit<Task, "tools">,
): Promise<string> {
  const { recorder } = execution;
  const context = harnessContext(execution, { ...task, tools: new ToolLog() });
  recorder.addJudge(caller);
  return answerOf(await withCaller(recorder, caller, () => harness.run(context))) ?? lastText(recorder, caller.agent);
}

/** The text of the model's latest reply to a named agent. */
export function lastText({ calls }: Recorder, agent: string): string {
  return calls.findLast((call) => call.agent === agent && call.decoded)?.decoded!.text ?? "";
}

/** What the models replied to these calls, without side calls. A reply that broke off has a finish reason that says so. */
export function repliesOf(calls: readonly Call[]): ModelReply[] {
  return calls.flatMap((call) => {
    const { decoded, rules } = call;
    if (!decoded || decoded.pending || rules.isOptional(call)) return [];
    return decoded.error ? { ...decoded, finishReason: "error" } : decoded;
  });
}

/** What a harness returned, as its final answer. */
export function answerOf(returned: unknown): string | undefined {
  return returned === undefined || returned === null ? undefined : textOrJson(returned);
}
