import { endTree } from "../harness/program/end-tree.ts";
import { startWatchdog } from "../harness/program/run-process.ts";
import { withNetwork } from "../network/context.ts";
import { isSecretVariable } from "../secrets/variables.ts";

export interface Program {
  /** A list is run directly, and a string by the shell. */
  command: string | string[];
  /** A folder of its own, which also marks the processes that it starts. */
  cwd: string;
  /** Programs are looked for in `node_modules/.bin` from here upwards, never in the agent's own. */
  baseDir: string;
  timeoutSec: number;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export interface ProgramRun {
  /** Missing when the program was killed or never started. */
  exitCode?: number;
  signal?: string;
  timedOut: boolean;
  /** Why the program could not be run at all. */
  problem?: string;
  stdout: string;
  /** Both streams, interleaved. */
  output: string;
}

/** What Vitest, `node --test` and Retread set for their own workers. A nested runner that sees them misbehaves. */
const RUNNER_VARIABLE =
  /^(VITEST|RETREAD_|NODE_TEST_|TINYPOOL_)|^(TEST|NODE_ENV|MODE|BASE_URL|DEV|PROD|SSR|FORCE_TTY|FORCE_COLOR)$/;
const SHELL_NOT_FOUND = 127;

/** Runs a verifier program, and ends every process that it started. */
export async function runProgram(program: Program): Promise<ProgramRun> {
  const { execa } = await import("execa");
  const { command, signal } = program;
  signal?.throwIfAborted();
  const [file = "", ...args] = [command].flat();
  const shell = typeof command === "string";
  // The program runs code that a model wrote, so it gets no secrets.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !RUNNER_VARIABLE.test(name) && !isSecretVariable(name),
  );
  const child = withNetwork(null, () =>
    execa(file, args, {
      cwd: program.cwd,
      env: {
        ...Object.fromEntries(inherited),
        PWD: program.cwd,
        NO_COLOR: "1",
        ...program.env,
        RETREAD_VERIFYING: program.cwd,
      },
      extendEnv: false,
      preferLocal: true,
      localDir: program.baseDir,
      shell,
      detached: true,
      stdin: "ignore",
      all: true,
      reject: false,
    }),
  );

  const { pid } = child;
  if (pid === undefined) {
    return {
      timedOut: false,
      stdout: "",
      output: "",
      problem: `"${file}" could not be started (${(await child).code})`,
    };
  }
  const end = (): void => endTree(pid, program.cwd);
  const watchdog = process.platform === "win32" ? undefined : startWatchdog(pid, program.cwd);
  let timedOut = false;
  const stop = (): void => {
    end();
    // A process that escaped may still hold the pipes open.
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const timer = setTimeout(() => {
    timedOut = child.exitCode === null;
    stop();
  }, program.timeoutSec * 1000);
  child.once("exit", end);
  signal?.addEventListener("abort", stop);
  const result = await child;
  watchdog?.stdin?.end("\n");
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();

  const run = { timedOut, stdout: result.stdout ?? "", output: result.all ?? "" };
  if (shell && result.exitCode === SHELL_NOT_FOUND) return { ...run, problem: "the shell did not find a program" };
  return { ...run, exitCode: result.exitCode, signal: result.signal };
}
