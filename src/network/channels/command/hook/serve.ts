import type { Socket } from "node:net";
import { setTimeout } from "node:timers/promises";
import type { Caller } from "../../../recorder/types.ts";
import { type Commands, LONGEST_OUTPUT, type Plan } from "../commands.ts";
import type { Output, Start } from "../types.ts";
import { Relay } from "./relay.ts";
import type { Slot } from "./slot.ts";

/** How long a command waits for the end of the reply that may have asked for it. */
const REPLY_WAIT = { stepMs: 10, steps: 1000 };
/** How long a process that the command did not wait for may take to finish its output. */
const STRAGGLER_WAIT = { stepMs: 10, steps: 10 };

/** Takes one command through its slot, from its start until nothing of it writes any more. */
export async function serve(slot: Slot, start: Start, commands: Commands, caller: Caller): Promise<void> {
  const shell = slot.from("ask");
  const { written } = commands;
  for (let step = 0; step < REPLY_WAIT.steps && !written.find(start) && written.isReplying; step++)
    await setTimeout(REPLY_WAIT.stepMs);
  const isModels = written.find(start) !== undefined;
  const plan = commands.begin(start, caller);
  if (!plan) slot.tell("told", isModels ? "plain\n" : "own\n");
  else if ("recorded" in plan) {
    slot.tell("told", "skip\n");
    const relay = new Relay(slot);
    relay.write(plan.recorded.output);
    await Promise.race([relay.order("end"), closed(shell)]);
    slot.tell("told", `${plan.recorded.exitCode}\n`);
  } else await run(slot, plan, start.isJoined);
  await closed(shell.resume());
}

async function run(slot: Slot, plan: Extract<Plan, { holds: boolean }>, isJoined: boolean): Promise<void> {
  const relay = new Relay(slot);
  const output: Output = [];
  const input: Buffer[] = [];
  let size = 0;
  let { holds } = plan;
  let isRepeatable = true;
  const release = (instead?: Output): void => {
    const real = output.splice(0);
    if (holds) relay.write(instead ?? real);
    holds = isRepeatable = false;
  };
  for (const stream of [1, 2] as const) {
    slot.from(`${stream}`).on("data", (piece: Buffer) => {
      if (isRepeatable) output.push([stream, piece]);
      if (!holds) relay.write([[stream, piece]]);
      if ((size += piece.length) > LONGEST_OUTPUT) release();
    });
  }
  slot.from("in").on("data", (piece: Buffer) => {
    if (isRepeatable) input.push(piece);
    // Input that follows output may be an answer to it, and would never come if that output were held back.
    if (relay.hasWritten) release();
  });
  slot.tell("told", isJoined ? "run-joined\n" : "run\n");

  const report = await new Promise<string | undefined>((resolve) => {
    slot
      .from("ask")
      .on("data", (text: Buffer) => resolve(text.toString()))
      .resume();
    void closed(slot.from("ask")).then(() => resolve(undefined));
  });
  if (slot.isClosed) return;
  const stillOpen = (): ("1" | "2")[] => (["1", "2"] as const).filter((name) => slot.drain(name));
  if (report === undefined) await relay.order("kill");
  for (let step = 0; step < STRAGGLER_WAIT.steps && stillOpen().length > 0; step++)
    await setTimeout(STRAGGLER_WAIT.stepMs);
  if (slot.isClosed) return;
  const open = stillOpen();
  slot.drain("in");
  const code = Number.parseInt(report ?? "");
  const exitCode = isRepeatable && report?.includes("stopped") === false ? code : undefined;
  release(plan.end({ exitCode, output, input: Buffer.concat(input), isOpen: open.length > 0 }));
  await (open.length > 0 ? relay.flush() : relay.order("end"));
  slot.tell("told", `${code}\n`);
  await Promise.all(open.map((name) => closed(slot.from(name))));
  if (open.length > 0) await relay.order("end");
}

function closed(socket: Socket): Promise<void> {
  return new Promise((resolve) => (socket.closed ? resolve() : socket.once("close", () => resolve())));
}
