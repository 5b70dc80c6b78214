import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod/mini";
import { copyTree } from "../shared/copy-tree.ts";
import { configError } from "../shared/errors.ts";
import { parseOptions } from "../shared/options.ts";
import {
  callback,
  commandWords,
  nonBlankText,
  share,
  strictObject,
  text,
  textOrRegExp,
  texts,
  wholeNumber,
} from "../shared/schemas.ts";
import { shellWord } from "../shared/text.ts";
import type { Trajectory } from "../trajectory/types.ts";
import { type VerifyOptions, verifyOptionsSchema } from "./run-verification.ts";
import { excerpt } from "./excerpt.ts";
import { hiddenSources, layHiddenFiles } from "./hidden-files.ts";
import { runOf } from "./run-link.ts";
import { type ProgramRun, runProgram } from "./run-program.ts";
import { hasBrokenFile, testShare } from "./test-share.ts";
import type { Verdict } from "./types.ts";

export const compiledSchema = strictObject({
  ...verifyOptionsSchema.shape,
  /** The program and its arguments, or one string for the shell. */
  command: z.union([nonBlankText, commandWords], 'must be a command, such as ["node", "--test"]'),
  /** The exit code of a pass. Default 0. */
  exitCode: z.optional(wholeNumber),
  /** Text that the standard output must contain, or a pattern that it must match. */
  stdout: z.optional(textOrRegExp),
  /** Hidden tests, laid over the copy. Paths are relative to the case file. */
  files: z.optional(z.union([text, texts, z.record(text, z.string())], "must be paths, or texts by path")),
  /** Default 60. A program that runs longer fails. */
  timeoutSec: z.optional(z.number().check(z.positive(), z.lte(86_400))),
  /** Added to the program's environment. */
  env: z.optional(z.record(z.string(), z.string())),
  /** Grades the run from 0 to 1. `"tests"` is the share of tests passed, from the test runner's summary. */
  score: z.optional(
    z.union([z.literal("tests"), callback<(run: { exitCode?: number; stdout: string; output: string }) => number>()]),
  ),
  /** The score of a pass, in place of its exit code. `score` is then `"tests"` by default. */
  minScore: z.optional(share),
});

export interface CompiledOptions extends VerifyOptions, z.input<typeof compiledSchema> {}

const OUTPUT_LINES = 120;

export async function compiledVerdict(trajectory: Trajectory, options: CompiledOptions): Promise<Verdict> {
  parseOptions("verify.compiled", compiledSchema, options);
  if (!existsSync(trajectory.workspace)) {
    throw configError(
      "verify.compiled needs the run's workspace, and this trajectory has none: it comes from a log, or its case has " +
        "ended. Await the verification inside the checks of a case that runs a harness.",
    );
  }
  const link = runOf(trajectory);
  const baseDir = link?.caseDir ?? process.cwd();
  for (const source of hiddenSources(options.files ?? [], baseDir)) link?.dependOn(source);
  return runCompiled(trajectory.workspace, options, baseDir, link?.signal);
}

/** Runs the command on a copy of `folder`, which stays as it is. */
export async function runCompiled(
  folder: string,
  options: CompiledOptions,
  baseDir: string,
  signal?: AbortSignal,
): Promise<Verdict> {
  const { command, env, timeoutSec = 60 } = options;
  const copy = realpathSync(mkdtempSync(join(tmpdir(), "retread-verify-")));
  try {
    copyTree(folder, copy);
    layHiddenFiles(options.files ?? [], baseDir, copy);
    const run = await runProgram({ command, cwd: copy, baseDir, timeoutSec, env, signal });
    const stdout = stripVTControlCharacters(run.stdout);
    const output = stripVTControlCharacters(run.output).replaceAll(copy, "<workspace>");
    return {
      level: "compiled",
      name: checkName(options),
      ...grade({ ...run, stdout, output }, { ...options, timeoutSec }),
      output: excerpt(output, OUTPUT_LINES),
    };
  } finally {
    rmSync(copy, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function checkName({ name, command }: CompiledOptions): string {
  return name ?? (typeof command === "string" ? command : command.map(shellWord).join(" "));
}

function grade(run: ProgramRun, options: CompiledOptions): Pick<Verdict, "outcome" | "score" | "reason"> {
  if (run.problem) return { outcome: "inconclusive", reason: `${run.problem}. Install it, or correct \`command\`.` };
  const { minScore } = options;
  const fault = faultOf(run, options);
  const reason = fault ?? `exited with ${run.exitCode}.`;
  const grader = options.score ?? (minScore === undefined ? undefined : "tests");
  if (!grader) return { outcome: fault ? "fail" : "pass", score: fault ? 0 : 1, reason };
  const score = grader === "tests" ? testShare(run.output) : grader(run);
  if (typeof score !== "number" || !(score >= 0 && score <= 1)) {
    const why = grader === "tests" ? "its output counts no tests" : `\`score\` gave ${score}, not 0 to 1`;
    const unscored = `exited with ${run.exitCode}, but ${why}.`;
    return fault ? { outcome: "fail", score: 0, reason } : { outcome: "inconclusive", reason: unscored };
  }
  // A run that failed although every counted test passed was cut short, so its count proves nothing.
  if (fault && score === 1 && grader === "tests") return { outcome: "fail", score: 0, reason };
  if (minScore === undefined) return { outcome: fault ? "fail" : "pass", score, reason };
  const uncounted = fault && grader === "tests" && hasBrokenFile(run.output);
  const otherFault =
    faultOf(run, { ...options, exitCode: run.exitCode }) ??
    (uncounted ? "a test file did not load, so its tests are missing from the score." : undefined);
  const scored = `scored ${Number(score.toFixed(3))}, and a pass needs ${minScore}.`;
  return { outcome: !otherFault && score >= minScore ? "pass" : "fail", score, reason: otherFault ?? scored };
}

function faultOf(run: ProgramRun, { exitCode = 0, stdout, timeoutSec }: CompiledOptions): string | undefined {
  if (run.timedOut) return `did not finish in ${timeoutSec} s. Raise \`timeoutSec\` if it needs longer.`;
  if (run.exitCode === undefined) return `was ended by ${run.signal ?? "an excess of output"}.`;
  if (run.exitCode !== exitCode) return `exited with ${run.exitCode}, not ${exitCode}.`;
  if (typeof stdout === "string" && !run.stdout.includes(stdout)) return `did not print ${JSON.stringify(stdout)}.`;
  if (stdout instanceof RegExp && run.stdout.search(stdout) < 0) return `printed nothing that matches ${stdout}.`;
  return undefined;
}
