import { setMaxListeners } from "node:events";
import { homedir } from "node:os";
import { basename } from "node:path";
import { performance } from "node:perf_hooks";
import { addSecret } from "../cassette/redact.ts";
import { readCalls } from "../cassette/steps/read-calls.ts";
import type { Call } from "../cassette/types.ts";
import { KnownValues } from "../cassette/volatile/known-values.ts";
import { Volatile } from "../cassette/volatile/volatile.ts";
import type { HarnessContext, RunFacts } from "../harness/types.ts";
import { readTrajectory } from "../logs/read-trajectory.ts";
import { currentNetwork, withNetwork } from "../network/context.ts";
import type { Caller, SessionPlan } from "../network/session/plan.ts";
import { Session } from "../network/session/session.ts";
import type { Network } from "../network/types.ts";
import { digest } from "../shared/digest.ts";
import { messageOf, RetreadError } from "../shared/errors.ts";
import { textOrJson } from "../shared/json.ts";
import { createTrajectory } from "../trajectory/create-trajectory.ts";
import type { Step, Trajectory } from "../trajectory/types.ts";
import { sumUsage, totalTokens } from "../trajectory/usage.ts";
import type { JudgeBench } from "../verify/types.ts";
import { withDeadline } from "./deadline.ts";
import { isPaid } from "../shared/modes.ts";
import { findOutage, type Outage } from "./outage.ts";
import type { TrialPlan } from "./plan.ts";
import { Tools } from "./tools.ts";
import { type ChangedFile, tempRoot, Workspace } from "./workspace.ts";

const home = homedir();

/** One run of a harness in a fresh workspace: an attempt at a trial, or its check replay. */
export class Execution {
  readonly plan: TrialPlan;
  readonly traffic: SessionPlan;
  readonly workspace: Workspace;
  readonly volatile: Volatile;
  readonly session: Session;
  readonly controller = new AbortController();
  readonly facts: RunFacts = {};
  /** Also set, as far as the run came, when it failed. */
  trajectory!: Trajectory;
  stepOf = new Map<Call, Step>();
  changes: ChangedFile[] = [];
  /** Why the harness did not run to its end. */
  failure: RetreadError | undefined;
  outage: Outage | undefined;
  readonly #tools: Tools;
  readonly #callers = new Map<Network | null, Caller>();
  readonly #cancel = (): void => this.controller.abort(new RetreadError("inconclusive", "The run was cancelled."));

  constructor(plan: TrialPlan, traffic: SessionPlan) {
    const { settings, options, signal } = plan.spec;
    this.plan = plan;
    this.traffic = traffic;
    this.workspace = new Workspace(plan.template, [...settings.ignore, ...(options.ignore ?? [])]);
    const known = new KnownValues();
    const { path, parent } = this.workspace;
    const values = {
      workspace: path,
      run: parent,
      "run-name": basename(parent),
      root: settings.root,
      tmp: tempRoot(),
      home,
    };
    for (const [name, value] of Object.entries(values)) known.add(name, value);
    this.volatile = new Volatile(known, plan.rules.volatile ?? [], traffic.cassette);
    this.session = new Session(traffic, this.volatile, (error) => this.controller.abort(error));
    this.#tools = new Tools(this.session);
    // Some SDKs add a listener for each request, and never remove it.
    setMaxListeners(0, this.controller.signal);
    if (signal?.aborted) this.#cancel();
    signal?.addEventListener("abort", this.#cancel);
  }

  /** Runs the harness, and leaves what came of it on this object. */
  async run(): Promise<void> {
    const { spec, log, shown } = this.plan;
    const { harness, prompt = "", input } = spec.options;
    if (!harness) {
      this.trajectory = await readTrajectory(log!, shown(log!));
      this.trajectory.prices = spec.settings.prices;
      return;
    }
    // A reply may hold the workspace's path although the harness never asked for it.
    if (log || this.traffic.cassette?.text.includes("{{retread:workspace")) this.workspace.open();
    const start = performance.now();
    let answer: string | undefined;
    try {
      const context = this.#context({ prompt, input });
      answer = asText(await this.within({}, () => harness.run(context), `The harness "${harness.name}"`));
    } catch (error) {
      const crash = `The harness "${harness.name}" crashed: ${messageOf(error)}`;
      this.failure = error instanceof RetreadError ? error : new RetreadError("harness-crash", crash, { cause: error });
    }
    const harnessMs = performance.now() - start - this.session.live.modelMs - this.session.live.queuedMs;
    if (!this.failure) await this.session.awaitStragglers();
    this.session.end("agent");
    this.#readTrajectory(answer, Math.max(0, harnessMs));
    this.outage = spec.options.allowProviderErrors ? undefined : findOutage(this.session.calls);
    this.failure = this.#firstCause();
  }

  /** Runs `work` as `caller`, under the case's timeout. */
  within<T>(caller: Caller, work: () => T | Promise<T>, what: string): Promise<T> {
    const seconds = this.plan.spec.options.timeoutSec ?? (isPaid(this.plan.mode) ? 600 : 120);
    return withDeadline(() => this.#as(caller, work), this.controller, {
      seconds,
      what,
      excusedMs: () => this.session.live.queuedMs,
    });
  }

  /** Runs the `number`th judge of this run. */
  judge<T>(work: (bench: JudgeBench) => T | Promise<T>, number: number): T | Promise<T> {
    let folders = 0;
    return this.#as({ judge: true }, () =>
      work({
        trajectory: this.trajectory,
        folder: () => this.workspace.folder(`judge-${number}-${++folders}`),
        ask: async (harness, task) => {
          this.session.adopt(harness);
          const agent = `judge-${number}-${++folders}`;
          const answer = await this.#as({ judge: true, agent }, () => harness.run(this.#context(task, `${agent}-`)));
          return asText(answer) ?? this.#lastText(agent);
        },
      }),
    );
  }

  async close(): Promise<void> {
    this.plan.spec.signal?.removeEventListener("abort", this.#cancel);
    await this.session.close();
  }

  #as<T>(caller: Caller, work: () => T): T {
    const network = this.session.networkFor(caller);
    this.#callers.set(network, caller);
    return withNetwork(network, work);
  }

  #context(
    task: { prompt: string | string[]; input?: unknown; workspace?: string },
    prefix = "",
  ): HarnessContext<unknown, string | string[]> {
    const { id, trial, settings } = this.plan.spec;
    const caller = (): Caller => this.#callers.get(currentNetwork()) ?? {};
    const own = this.workspace;
    return {
      prompt: task.prompt,
      input: task.input,
      get workspace() {
        return task.workspace ?? own.open();
      },
      signal: this.controller.signal,
      trial,
      seed: Number.parseInt(digest(`${settings.seed} ${id} ${trial}`).slice(0, 7), 16),
      tool: this.#tools.wrapper(caller),
      agent: (name, work) => this.#as(caller().judge ? caller() : { agent: name }, work),
      runtime: {
        root: settings.root,
        caseDir: this.plan.caseDir,
        template: this.plan.template,
        network: () => this.session.networkFor(caller()),
        folder: (name) => this.workspace.folder(prefix + name),
        rename: (name, value) => this.volatile.known.add(name, value),
        secret: addSecret,
        toolOutcome: (callId, failed) => void this.#tools.outcomes.set(callId, failed),
        lastText: (agent) => this.#lastText(agent),
        tokensUsed: () => totalTokens(sumUsage(this.session.calls.map(({ decoded }) => decoded?.usage ?? {}))),
        guardModelCalls: (guard) => void this.session.guards.push(guard),
        report: (facts) => void Object.assign(prefix === "" ? this.facts : {}, facts),
      },
    };
  }

  #lastText(agent: string): string {
    return this.session.calls.findLast((call) => call.agent === agent && call.decoded)?.decoded!.text ?? "";
  }

  #readTrajectory(finalResponse: string | undefined, harnessMs: number): void {
    const { rules, spec } = this.plan;
    const { calls } = this.session;
    // In a replay the order of the recording, which is the same in every run, takes the place of the order of arrival.
    const recorded = calls.some(({ source }) => source === "live" || source === "stand-in")
      ? []
      : calls.filter(({ exchange }) => exchange);
    recorded.sort((a, b) => b.exchange!.index - a.exchange!.index);
    const ordered = recorded.length > 0 ? calls.map((call) => (call.exchange ? recorded.pop()! : call)) : calls;
    const { parts, stepOf } = readCalls(ordered, rules);
    if (this.traffic.onMismatch === "ablate" && this.session.unused("agent").length > 0)
      parts.offPolicyFrom ??= parts.steps.length + 1;

    this.stepOf = stepOf;
    this.changes = this.workspace.changes();
    const files = this.changes.map(({ path, change }) => ({ path, change }));
    this.trajectory = createTrajectory({
      ...parts,
      finalResponse,
      files,
      ignoredFiles: this.workspace.ignored,
      harnessMs,
      scripted: (this.plan.script ?? this.traffic.cassette?.scripted) !== undefined,
      prices: spec.settings.prices,
    });
    Object.defineProperty(this.trajectory, "workspace", { get: () => this.workspace.open() });
    this.#tools.settle(this.trajectory.toolCalls, spec.options.harness);
  }

  /** A crash or a timeout is often only the echo of a refusal or an outage. */
  #firstCause(): RetreadError | undefined {
    const { failure, outage, session, traffic } = this;
    if (session.refusals.agent) return session.refusals.agent;
    const isEcho = failure?.failureClass === "harness-crash" || failure?.failureClass === "timeout";
    if (outage && (failure ? isEcho : outage.endedRun)) return outage.error;
    if (failure)
      return (isEcho && !traffic.goesLive.model && session.calls.length === 0 && traffic.noCassette) || failure;
    if (traffic.onMismatch === "ablate") return undefined;
    // A harness that made no call at all is more likely broken than changed, so `heal` does not empty its cassette.
    const mayStopEarly = traffic.goesLive.model && (this.plan.mode !== "heal" || session.calls.length > 0);
    const unused = mayStopEarly
      ? []
      : session.unused("agent").filter(({ kind }) => kind === "model" || !traffic.goesLive.world);
    if (unused.length > 0) return session.misses.explainUnused(unused);
    const leftOver = traffic.model?.answersJudges === false ? traffic.model.standIn.leftOver() : undefined;
    return leftOver === undefined ? undefined : new RetreadError("divergence", leftOver);
  }
}

function asText(answer: unknown): string | undefined {
  return answer === undefined || answer === null ? undefined : textOrJson(answer);
}
