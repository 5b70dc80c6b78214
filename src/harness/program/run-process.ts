import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { withNetwork } from "../../network/context.ts";
import { builtFile } from "../../shared/built-file.ts";
import { configError, messageOf } from "../../shared/errors.ts";
import { endTree } from "./end-tree.ts";
import type { Outcome } from "./types.ts";

export interface ProcessSpec {
  command: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin?: string;
  signal: AbortSignal;
  /** Text in `env` that no other run has. */
  mark: string;
}

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
/** How long to wait for output that a process outside the tree still holds open. */
const DRAIN_MS = 2000;
const START_FAULTS: Record<string, string> = {
  E2BIG: "its arguments are too long. Give a long prompt on stdin, or as a file.",
  ENOENT: "the interpreter on its #! line is missing, or that line ends in CRLF.",
};
const POSIX = process.platform !== "win32";

/** Runs a program to its end. Whatever it started ends with it, also when the run is aborted or this process dies. */
export async function runProcess(spec: ProcessSpec): Promise<Outcome> {
  spec.signal.throwIfAborted();
  const child = await start(spec);
  const end = (): void => endTree(child.pid!, spec.mark);
  const watchdog = POSIX ? startWatchdog(child.pid!, spec.mark) : undefined;
  // A program need not read its input.
  child.stdin?.on("error", () => {}).end(spec.stdin);
  const stdout = collect(child.stdout!);
  const stderr = collect(child.stderr!);
  const closed = once(child, "close");
  if (spec.signal.aborted) end();
  spec.signal.addEventListener("abort", end);

  const [exitCode, signal] = (await once(child, "exit")) as [number | null, string | null];
  spec.signal.removeEventListener("abort", end);
  end();
  watchdog?.stdin?.end("\n");
  const timer = setTimeout(() => child.stdio.forEach((stream) => stream?.destroy()), DRAIN_MS);
  await closed;
  clearTimeout(timer);
  spec.signal.throwIfAborted();
  if (stdout.cut) throw new Error(`${spec.command[0]} printed more than the limit of 64 MiB.`);
  return { exitCode: exitCode ?? undefined, signal: signal ?? undefined, stdout: stdout.text(), stderr: stderr.text() };
}

async function start({ command: [file, ...args], cwd, env, stdin }: ProcessSpec): Promise<ChildProcess> {
  try {
    const input = stdin === undefined ? "ignore" : "pipe";
    const child = withNetwork(null, () => spawn(file!, args, { cwd, env, detached: POSIX, stdio: [input] }));
    if (child.pid === undefined) await once(child, "spawn");
    return child;
  } catch (error) {
    const reason = START_FAULTS[(error as NodeJS.ErrnoException).code!] ?? messageOf(error);
    throw configError(`${file} cannot start: ${reason}`, { cause: error });
  }
}

/** A shell that waits for a line from this process. If the pipe closes first, as on Ctrl-C, it ends the tree. */
export function startWatchdog(pid: number, mark: string): ChildProcess {
  const ender = [process.execPath, builtFile("harness/program/end-orphans"), String(pid), mark];
  const watchdog = withNetwork(null, () =>
    spawn("/bin/sh", ["-c", 'read -r _ || exec "$@"', "sh", ...ender], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    }),
  );
  watchdog.on("error", () => {}).stdin?.on("error", () => {});
  return watchdog;
}

/** Keeps the end of a stream, up to the limit. */
function collect(stream: Readable): { cut: boolean; text(): string } {
  const chunks: Buffer[] = [];
  let size = 0;
  const output = { cut: false, text: () => Buffer.concat(chunks).toString() };
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    for (size += chunk.length; size > MAX_OUTPUT_BYTES; output.cut = true) size -= chunks.shift()!.length;
  });
  return output;
}
