import { fstatSync } from "node:fs";
import { resolve } from "node:path";
import { Attachment } from "../../../shared/attachment.ts";
import { currentCaller } from "../../case-network.ts";
import { caseNetwork, withNetwork } from "../../context.ts";
import { aroundSpawn, aroundSpawnSync, type SpawnRequest, type SpawnSyncResult } from "../../node-internals.ts";
import type { Recorder } from "../../recorder/recorder.ts";
import type { Caller } from "../../recorder/types.ts";
import { type Commands, commandsOf } from "./commands.ts";
import { Mailbox } from "./hook/mailbox.ts";
import { serve } from "./hook/serve.ts";
import { canWrap, variablesIn, wrapped } from "./hook/wrap.ts";
import type { Output, Start } from "./types.ts";

const mailboxes = new Attachment<Recorder, Mailbox>();
let slots = 0;

/** Takes the commands that a harness in this process starts to its case. Call it once, after all else that changes a child. */
export function installCommandHook(): void {
  aroundSpawn((request, spawn) => {
    const harness = runningHarness();
    if (!harness) return spawn(request);
    const { recorder, commands, caller } = harness;
    const [input, out, err] = [0, 1, 2].map(
      (fd) => (Array.isArray(request.stdio) ? request.stdio[fd] : request.stdio) as unknown,
    );
    const start = { ...startOf(request, commands), isJoined: typeof out === "number" && out === err };
    const mayBeModels = commands.written.find(start) ?? commands.written.isReplying;
    const readsFile = typeof input === "number" && fstatSync(input).isFile();
    if (!mayBeModels || readsFile || !canWrap(request)) return spawn(request);
    const mailbox = mailboxes.get(recorder) ?? new Mailbox(recorder);
    mailboxes.set(recorder, mailbox);
    if (mailbox.isClosed) return spawn(request);
    const slot = withNetwork(null, () => mailbox.open(String(++slots)));
    const fault = spawn(wrapped(request, mailbox.wrapper, slot.folder));
    withNetwork(null, () => (fault ? slot.close() : mailbox.attend(slot, serve(slot, start, commands, caller))));
    return fault;
  });

  aroundSpawnSync((request, spawn, given) => {
    const harness = runningHarness();
    const [input, ...outputs] = request.stdio;
    const isRead = outputs.length === 2 && outputs.every(({ type }) => type === "pipe" || type === "ignore");
    if (!harness || !isRead || input?.type === "fd") return spawn(request);
    const env = Object.fromEntries(Object.entries(given).map(([name, value]) => [name, value?.toString()]));
    const start = { ...startOf(request, harness.commands), env, isJoined: false };
    const plan = withNetwork(null, () => harness.commands.begin(start, harness.caller));
    if (!plan) return spawn(request);
    const streams = (output: Output): SpawnSyncResult["output"] => [
      null,
      ...outputs.map(({ type }, index) =>
        type === "pipe"
          ? Buffer.concat(output.flatMap(([stream, piece]) => (stream === index + 1 ? piece : [])))
          : null,
      ),
    ];
    const fits = (output: Output): boolean =>
      output.reduce((sum, [, piece]) => sum + piece.length, 0) <= (request.maxBuffer ?? Infinity);
    if ("recorded" in plan) {
      const { exitCode, output } = plan.recorded;
      return fits(output) ? { status: exitCode, signal: null, output: streams(output), pid: 0 } : spawn(request);
    }
    const result = spawn(request);
    const instead = withNetwork(null, () =>
      plan.end({
        exitCode: result.error ? undefined : (result.status ?? undefined),
        output: ([1, 2] as const).map((stream) => [stream, result.output?.[stream] ?? Buffer.alloc(0)]),
        input: input?.input && Buffer.from(input.input),
      }),
    );
    return instead ? { ...result, output: streams(instead) } : result;
  });
}

function runningHarness(): { recorder: Recorder; commands: Commands; caller: Caller } | undefined {
  const recorder = caseNetwork()?.recorder;
  const commands = commandsOf(recorder);
  const caller = commands && currentCaller(recorder!);
  return caller && !caller.inTool ? { recorder: recorder!, commands, caller } : undefined;
}

function startOf({ args, cwd, envPairs }: SpawnRequest, { inherited }: Commands): Omit<Start, "isJoined"> {
  return { argv: args, cwd: resolve(cwd ?? ""), env: variablesIn(envPairs), inherited };
}
