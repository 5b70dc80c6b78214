import { setMaxListeners } from "node:events";
import { homedir } from "node:os";
import { basename, dirname } from "node:path";
import { KnownValues } from "../cassette/volatile/known-values.ts";
import { Volatile } from "../cassette/volatile/volatile.ts";
import { PortOrigins } from "../cassette/volatile/ports.ts";
import { CaseClock } from "../clock/case-clock.ts";
import { assignedPorts } from "../network/interceptors/listen.ts";
import { withCaller } from "../network/case-network.ts";
import { watchCommands } from "../network/channels/command/commands.ts";
import { hiddenKey, hideKeys } from "../network/hidden-keys.ts";
import { Recorder } from "../network/recorder/recorder.ts";
import type { Caller, Routing } from "../network/recorder/types.ts";
import { Bindings } from "../secrets/bindings.ts";
import { Sources } from "../secrets/sources.ts";
import { RetreadError } from "../shared/errors.ts";
import { withDeadline } from "./deadline.ts";
import { callerOf, type Trial } from "./trial.ts";
import { Workspace } from "./workspace.ts";

const home = homedir();

/** What one run of a harness and its checks takes place in. A trial has one, and more for retries and the check replay. */
export class Execution {
  readonly trial: Trial;
  readonly workspace: Workspace;
  readonly recorder: Recorder;
  /** The case's harness. */
  readonly caller: Caller;
  /** When the execution was aborted, on the scale of its calls' starts and ends. */
  stoppedAt: number = Infinity;
  readonly #controller = new AbortController();
  readonly #cancel = (): void => this.#controller.abort(new RetreadError("inconclusive", "The run was cancelled."));

  constructor(trial: Trial, routing: Routing) {
    const { settings, options, signal } = trial;
    this.trial = trial;
    this.caller = callerOf(trial);
    this.workspace = new Workspace(
      trial.template,
      [...settings.ignore, ...(options.ignore ?? [])],
      trial.prepared?.baked,
    );
    const { cassette, billed, other } = routing;
    const known = new KnownValues(cassette?.volatile.folders);
    // Replies that were recorded fit only the time at which they were.
    const clock = new CaseClock(billed.replay || other.replay ? cassette?.clock : undefined);
    const ports = new PortOrigins(assignedPorts, trial.provided);
    const { path, parent } = this.workspace;
    const values = {
      workspace: path,
      run: parent,
      "run-name": basename(parent),
      root: settings.root,
      tmp: dirname(parent),
      home,
    };
    for (const [name, value] of Object.entries(values)) known.add(name, value);
    const { secrets } = trial;
    const bindings = new Bindings(
      secrets,
      billed.replay || other.replay ? cassette?.secrets : undefined,
      new Sources(trial.template, this.workspace.templateFiles),
      // A retry goes on to live calls, which need the real values.
      other.live ? trial.namedSecrets : undefined,
    );
    const volatile = new Volatile({ known, secrets, bindings, clock, ports }, cassette);
    this.recorder = new Recorder(routing, volatile, this.caller, (error) => this.#controller.abort(error));
    if (routing.hidesKeys) {
      this.recorder.onClose(hideKeys());
      for (const [name, { from }] of Object.entries(bindings.stored.names))
        for (const standIn of from?.flatMap((variable) => hiddenKey(variable) ?? []) ?? [])
          bindings.bind(name, standIn);
    }
    this.recorder.onClose(bindings.supply((file, text) => this.workspace.addToTemplate(file, text)));
    const mode = options.commands ?? options.harness?.commands ?? settings.commands;
    if (!trial.log) watchCommands(this.recorder, { mode, root: settings.root, workspace: this.workspace });
    // Some SDKs add a listener for each request, and never remove it.
    setMaxListeners(0, this.signal);
    this.signal.addEventListener("abort", () => (this.stoppedAt = this.recorder.log.tick()));
    if (signal?.aborted) this.#cancel();
    signal?.addEventListener("abort", this.#cancel);
  }

  /** Aborted on a timeout, a refusal or a cancellation. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Runs `work` as `caller`, under the case's timeout. `what` names it in the timeout's message. */
  within<T>(caller: Caller, work: () => T | Promise<T>, what: string): Promise<T> {
    const { options, rules } = this.trial;
    return withDeadline(() => withCaller(this.recorder, caller, work), this.#controller, {
      seconds: options.timeoutSec ?? (rules.billed.live ? 600 : 120),
      what,
      owner: this.trial.isSetup ? "set-up" : "case",
      excusedMs: () => this.recorder.live.queuedMs,
    });
  }

  /** Ends all traffic. The workspace stays until it is removed. */
  async close(): Promise<void> {
    this.trial.signal?.removeEventListener("abort", this.#cancel);
    await this.recorder.close();
  }

  async discard(): Promise<void> {
    await this.close();
    this.workspace.remove();
  }
}
