import { runProcess } from "../harness/program/run-process.ts";
import { atWorkdir } from "../harness/program/workdir.ts";
import { isSecretVariable } from "../secrets/variables.ts";

export interface VerifierProgram {
  /** A list is run directly, and a string by the shell. */
  command: string | string[];
  /** A folder of its own, which also marks the processes that it starts. */
  cwd: string;
  /** Programs are looked for in `node_modules/.bin` from here upwards, never in the agent's own. */
  baseDir: string;
  /** The path at which the program sees `cwd`. */
  workdir?: string;
  timeoutSec: number;
  env?: Record<string, string>;
  signal?: AbortSignal;
}

export interface ProgramRun {
  /** Missing when the program was killed, never started or printed too much. */
  exitCode?: number;
  signal?: string;
  timedOut: boolean;
  /** Why the program could not be run at all. */
  problem?: string;
  stdout: string;
  /** Both streams, interleaved. */
  output: string;
}

/** A git hook has these, and they would lead git from the copy to the user's repository. */
const HOOK_VARIABLE = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;
/** What Vitest, `node --test` and Retread set for their own workers. A nested runner that sees them misbehaves. */
const RUNNER_VARIABLE =
  /^(VITEST|RETREAD_|NODE_TEST_|TINYPOOL_)|^(TEST|NODE_ENV|MODE|BASE_URL|DEV|PROD|SSR|FORCE_TTY|FORCE_COLOR)$/;
const MAX_OUTPUT_MIB = 100;
const SHELL_NOT_FOUND = 127;

/** The program runs code that a model wrote, so it gets no secrets. */
export function inheritedVariables(): NodeJS.ProcessEnv {
  const isKept = (name: string): boolean =>
    !RUNNER_VARIABLE.test(name) && !HOOK_VARIABLE.test(name) && !isSecretVariable(name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isKept(name)));
}

/** Runs a verifier program, and ends every process that it started. */
export async function runProgram(program: VerifierProgram): Promise<ProgramRun> {
  const { command, cwd, baseDir, workdir, timeoutSec, signal } = program;
  const env = {
    ...inheritedVariables(),
    PWD: workdir ?? cwd,
    NO_COLOR: "1",
    ...program.env,
    RETREAD_VERIFYING: cwd,
    RETREAD_WORKDIR: workdir ?? cwd,
  };
  const result = await runProcess({
    command: workdir ? atWorkdir(command, cwd, workdir) : command,
    cwd,
    env,
    mark: cwd,
    localDir: baseDir,
    timeoutSec,
    maxOutputMiB: MAX_OUTPUT_MIB,
    signal,
  });

  const { startError, exitCode, timedOut, stdout, all } = result;
  const run = { timedOut, stdout: stdout.text, output: all.text };
  if (startError) return { ...run, problem: `"${[command].flat()[0]}" could not be started (${startError})` };
  if (workdir && exitCode === 1 && all.text.startsWith("bwrap: ")) {
    return { ...run, problem: `"${[command].flat()[0]}" could not be started in ${workdir} (${all.text})` };
  }
  if (typeof command === "string" && exitCode === SHELL_NOT_FOUND) {
    return { ...run, problem: "the shell did not find a program" };
  }
  // The lost part of the output may have told of failures, so the run does not count as finished.
  if (all.cut) return run;
  return { ...run, exitCode, signal: result.signal };
}
