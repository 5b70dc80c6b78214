import { isUtf8 } from "node:buffer";
import { realpathSync } from "node:fs";
import { basename, relative } from "node:path";
import type { Call, Exchange } from "../../../cassette/types.ts";
import { Attachment } from "../../../shared/attachment.ts";
import { digest } from "../../../shared/digest.ts";
import { applyEdits } from "../../../shared/edits.ts";
import type { Recorder } from "../../recorder/recorder.ts";
import type { Caller } from "../../recorder/types.ts";
import { lineDiff, OutputComparer } from "./compare-output.ts";
import { EffectWatch, LeftProcesses } from "./effects.ts";
import { ifThere } from "./files.ts";
import { commandChannel, textOf } from "./index.ts";
import { isWithin, ModelCommands, usesProject, wordsOf } from "./model-commands.ts";
import type { CommandMode, CommandReply, CommandRequest, Ending, Output, OutputDifference, Start } from "./types.ts";
import { HarnessVariables } from "./variables.ts";
import { type WatchedWorkspace, WorkspaceContent } from "./workspace-content.ts";

/** A longer output is neither stored nor held back. */
export const LONGEST_OUTPUT = 4 * 2 ** 20;

/** What to do with one of the model's commands. */
export type Plan =
  | { recorded: Required<Pick<Ending, "exitCode" | "output">> }
  | {
      /** The harness must get no output until `end` has said which. */
      holds: boolean;
      /** Gives the output to put in place of the real one, if any. */
      end(ending: Ending): Output | undefined;
    };

export interface CommandSettings {
  mode: CommandMode;
  /** The user's project. */
  root: string;
  workspace: WatchedWorkspace;
  /**
   * The recording serves only to go on from, on the same files. No file then needs watching: a command is as recorded if
   * the reply that asked for it is.
   */
  isForResume?: true;
}

const byRecorder = new Attachment<Recorder, Commands>();

/** The commands of the execution that `recorder` serves, if it records or pins any. */
export function commandsOf(recorder: Recorder | undefined): Commands | undefined {
  return recorder && byRecorder.get(recorder);
}

/** Has an execution record the model's commands, or pin those that its cassette holds. Call it before the harness starts. */
export function watchCommands(recorder: Recorder, settings: CommandSettings): void {
  const { billed, cassette } = recorder.routing;
  const holdsCommands = billed.replay && cassette?.exchanges.some(({ channel }) => channel === commandChannel);
  if (isRepeated(recorder) && (billed.save || holdsCommands))
    byRecorder.set(recorder, new Commands(recorder, settings));
}

/** Whether an execution makes or plays a cassette that can hold commands. */
export function isRepeated({ routing: { billed, cassette } }: Recorder): boolean {
  return process.platform !== "win32" && (billed.replay && cassette ? cassette.format > 1 : billed.save);
}

/** Decides, for each command of one execution, whether it runs and which output the harness gets. */
export class Commands {
  readonly differences: OutputDifference[] = [];
  readonly written: ModelCommands;
  /** This process's variables before the harness could change them. */
  readonly inherited = { ...process.env };
  readonly #recorder: Recorder;
  readonly #settings: CommandSettings;
  readonly #content: WorkspaceContent;
  readonly #processes: LeftProcesses;
  /** The commands under way, each with the model call that it followed. */
  readonly #running = new Map<Call, Call | undefined>();
  /** A command that was not as recorded has changed files. */
  #hasStrayed = false;

  constructor(recorder: Recorder, settings: CommandSettings) {
    this.#recorder = recorder;
    this.#settings = settings;
    this.written = new ModelCommands(recorder.calls);
    this.#content = new WorkspaceContent(settings.workspace, this.#stable);
    this.#processes = new LeftProcesses(settings.workspace.parent);
  }

  /** Nothing for a command that is the harness's own, which runs untouched. */
  begin(start: Start, caller: Caller): Plan | undefined {
    const { log, playback, routing, volatile, calls } = this.#recorder;
    const { mode, root, workspace, isForResume } = this.#settings;
    const command = this.written.claim(start);
    const cwd = ifThere(() => realpathSync(start.cwd));
    if (!command || !cwd || !isWithin(workspace.path, cwd)) return undefined;
    const words = wordsOf(command.text, start);
    if (usesProject(words, start, root, workspace.parent)) return undefined;

    const step = this.#latestStep();
    this.#content.look([...this.#running.values()].includes(step) ? "command" : "harness");
    const variables = new HarnessVariables(
      { ...start, env: { ...start.env, exports: command.exports || undefined } },
      this.#stable,
    );
    const request: CommandRequest = {
      command: command.text,
      folder: relative(workspace.path, cwd) || ".",
      shell: [command.shell, start.isJoined ? "2>&1" : ""].join(" ").trim(),
      workspace: this.#content.digest,
      files: this.#content.named(words),
      variables: variables.marks,
    };
    const call = log.begin({ channel: commandChannel, kind: "other", request }, caller);
    log.settle(call, { answeredAt: log.tick() });
    const learns = routing.onMismatch === "learn";
    const comparer = new OutputComparer(volatile, caller.rules.declared, learns);
    const mayMatch = playback.isWorldAsRecorded && !(isForResume && step?.source === "live");
    const exchange = (mayMatch ? playback.match(call) : undefined) as Exchange<CommandRequest> | undefined;
    const stored = exchange?.reply as CommandReply | undefined;
    const change = exchange && this.#changeOf(exchange.request, request, variables, comparer);
    const recorded = (): CommandReply => playback.replyOf(exchange!) as CommandReply;
    const isPinned = stored?.exitCode !== undefined && !change && mode !== "strict";
    // The check replay runs everything, to see what varies.
    if (isPinned && mode === "recorded" && !learns && !stored.effects && !stored.input) {
      log.settle(call, { source: "cassette", exchange, reply: recorded() });
      return { recorded: { exitCode: stored.exitCode!, output: asBytes(recorded().output) } };
    }

    const isSaved = routing.billed.save;
    const watch = isSaved && !isForResume ? new EffectWatch(words, start, workspace) : undefined;
    const mayUseProcess = this.#processes.areAlive;
    const hasLeftProcess = this.#processes.watch(command.text, start.workdir);
    this.#running.set(call, step);
    // This stands if the run ends before the command does.
    if (exchange && !change) log.settle(call, { source: "cassette", exchange, reply: recorded() });
    else log.settle(call, { source: isSaved ? "live" : undefined });

    const end = (ending: Ending): Output | undefined => {
      this.#running.delete(call);
      const lasts = hasLeftProcess() || ending.isOpen === true;
      const author = lasts ? "lasting command" : "command";
      const changed = step === this.#latestStep() ? this.#content.look(author) : [];
      const effects = Object.entries({
        files: watch?.hasChangedFiles,
        // The script around the command notes where it ends, for the next one.
        folder: start.unwrap && /\b(?:cd|pushd|popd)\b/.test(command.text),
        processes: lasts || mayUseProcess,
        network: calls.some(
          (other) => other.startedAt > call.startedAt && other.channel.host && other.kind !== "model",
        ),
      }).flatMap(([name, happened]) => (happened ? name : []));
      const real = { ...this.#replyOf(ending), ...(effects.length > 0 && { effects }) };
      const reason = stored && (change ?? endingChange(stored, real));
      const isSame = stored !== undefined && comparer.matchesOutput(stored.output, real.output);
      if (!stored || reason) {
        this.#hasStrayed ||= changed.length > 0 && routing.billed.replay;
        if (isSaved) log.settle(call, { source: "live", exchange: undefined, reply: real });
      }
      if (stored?.exitCode === undefined) return undefined;

      const { output } = recorded();
      if (!isSame) {
        const [then, now] = [output, real.output].map((each) => volatile.secrets.redact(textOf(each)));
        const unpinned = reason ?? (isPinned ? undefined : 'commands is "strict"');
        this.differences.push({ command: command.text, diff: lineDiff(then!, now!), unpinned });
      }
      if (!isPinned || reason) return undefined;
      // What the check replay has seen vary must reach the requests, so that it is learned there too.
      return isSame && learns ? undefined : asBytes(output);
    };
    return { holds: isPinned, end };
  }

  /** How a command is started otherwise than it was. */
  #changeOf(
    then: CommandRequest,
    now: CommandRequest,
    variables: HarnessVariables,
    comparer: OutputComparer,
  ): string | undefined {
    if (then.shell !== now.shell) return `it is started with "${now.shell}", and was with "${then.shell}"`;
    const variable = variables.changedFrom(then.variables);
    if (variable) return `the harness changed the variable ${variable}`;
    if (then.workspace !== now.workspace || this.#hasStrayed) return "the workspace is not as recorded";
    const [before, after] = [then, now].map(({ files = {} }) => Object.entries(files).flat());
    const isAlike =
      before!.length === after!.length && before!.every((text, at) => comparer.matches(text, after![at]!));
    return isAlike ? undefined : "a file that it names is not as recorded";
  }

  #replyOf({ exitCode, output: pieces, input }: Ending): CommandReply {
    const runs: Output<Buffer[]> = [];
    for (const [stream, piece] of pieces) {
      if (runs.at(-1)?.[0] === stream) runs.at(-1)![1].push(piece);
      else if (piece.length > 0) runs.push([stream, [piece]]);
    }
    const output: Output = runs.map(([stream, run]) => [stream, Buffer.concat(run)]);
    const size = output.reduce((sum, [, bytes]) => sum + bytes.length, 0);
    if (exitCode === undefined || size > LONGEST_OUTPUT || !output.every(([, bytes]) => isUtf8(bytes)))
      return { output: [] };
    return {
      exitCode,
      ...(input?.length && { input: digest(this.#stable(input.toString("latin1"))) }),
      output: output.map(([stream, bytes]) => [stream, bytes.toString()]),
    };
  }

  #latestStep(): Call | undefined {
    return this.#recorder.calls.findLast((call) => call.kind === "model" && !call.rules.isOptional(call));
  }

  /** A text without this run's paths, ids and secrets. */
  readonly #stable = (text: string): string => {
    const { known, renamings, secrets } = this.#recorder.volatile;
    const { root, workspace } = this.#settings;
    const recorded = applyEdits(text, renamings.toRecorded(text));
    const hasPath = recorded.includes(basename(workspace.parent)) || recorded.startsWith(root);
    return secrets.redact(hasPath ? known.hide(recorded, { constants: ["home", "tmp"] }) : recorded);
  };
}

function endingChange(then: CommandReply, now: CommandReply): string | undefined {
  if (then.exitCode === now.exitCode) return then.input === now.input ? undefined : "its input is not as recorded";
  if (now.exitCode === undefined) return "it was stopped, or its output is too long or is no text";
  return `it exited with ${now.exitCode}, and with ${then.exitCode} in the recording`;
}

function asBytes(output: Output<string>): Output {
  return output.map(([stream, text]) => [stream, Buffer.from(text)]);
}
