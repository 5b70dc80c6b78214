import { existsSync } from "node:fs";
import { performance } from "node:perf_hooks";
import * as z from "zod/mini";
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
import { hiddenSources } from "./hidden-files.ts";
import { runOf } from "./run-link.ts";
import { type RunOnCopy, runOnCopy } from "./run-on-copy.ts";
import type { ProgramRun } from "./run-program.ts";
import { withoutFailFast } from "./tests/command.ts";
import { type Origin, runControl } from "./tests/control.ts";
import { type Control, shortfallOf } from "./tests/missing-tests.ts";
import { judgeNamedTests } from "./tests/named-tests.ts";
import { testShare } from "./tests/report.ts";
import type { Verdict } from "./types.ts";

export const compiledSchema = strictObject({
  ...verifyOptionsSchema.shape,
  /** The program and its arguments, or one string for the shell. */
  command: z.union([nonBlankText, commandWords], 'must be a command, such as ["node", "--test"]'),
  /** The exit code of a pass. Default 0. */
  exitCode: z.optional(wholeNumber),
  /** Text that the standard output must contain, or a pattern that it must match. */
  stdout: z.optional(textOrRegExp),
  /**
   * Hidden tests, which replace whatever the agent left at their paths. Paths are relative to the case file. A file, and a
   * folder's contents, land at the top of the copy.
   */
  files: z.optional(z.union([text, texts, z.record(text, z.string())], "must be paths, or texts by path")),
  /** Default 60. A program that runs longer fails. */
  timeoutSec: z.optional(z.number().check(z.positive(), z.lte(86_400))),
  /** Added to the program's environment. */
  env: z.optional(z.record(z.string(), z.string())),
  /** Grades the run from 0 to 1. `"tests"` is the share of tests passed, from the test runner's summary. */
  score: z.optional(
    z.union([z.literal("tests"), callback<(run: { exitCode?: number; stdout: string; output: string }) => number>()]),
  ),
  /**
   * The score of a pass, in place of its exit code. `score` is then `"tests"` by default. A test file that does not load
   * counts as one failed test, and rules out a pass.
   */
  minScore: z.optional(share),
  /** Lets the agent remove, skip or rename the template's tests. Some test must still run. */
  allowFewerTests: z.optional(z.boolean()),
  /** Tests that do not pass in the template, and must pass now. With `passToPass`, they decide in place of the exit code. */
  failToPass: z.optional(texts),
  /** Tests that must still pass. */
  passToPass: z.optional(texts),
});

/**
 * What `verify.compiled` takes.
 *
 * @example
 * const options: CompiledOptions = { command: ["node", "--test"], files: "hidden-tests" };
 */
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
  return runCompiled(trajectory.workspace, options, baseDir, link?.signal, link);
}

/** Runs the command on a copy of `folder`, which stays as it is. All tests of the template must still run. */
export async function runCompiled(
  folder: string,
  options: CompiledOptions,
  baseDir: string,
  signal?: AbortSignal,
  origin?: Origin,
): Promise<Verdict> {
  const { env, files, timeoutSec = 60, exitCode = 0 } = options;
  const runsTests = namesTests(options);
  const isCounted = runsTests || graderOf(options) === "tests";
  const command = isCounted ? withoutFailFast(options.command) : options.command;
  const baked = origin?.prepared && { ...origin.prepared.baked, path: folder };
  const job = { command, env, files, timeoutSec, baseDir, signal, baked, runsTests, workdir: origin?.workdir };
  const start = performance.now();
  const run = await runOnCopy(folder, { ...job, isDisposable: origin?.isDisposable });
  const tookSec = (performance.now() - start) / 1000;

  const mayEarn = run.exitCode === 0 || (run.exitCode !== undefined && graderOf(options) !== undefined);
  const hasTests = run.command.mayRunTests || run.reports.length > 0;
  const needsControl = runsTests
    ? run.exitCode !== undefined
    : mayEarn && hasTests && exitCode === 0 && !options.allowFewerTests;
  const control =
    origin?.template && needsControl ? await runControl(origin, { workspace: folder, job, run, tookSec }) : undefined;
  return {
    level: "compiled",
    name: checkName(options),
    ...grade(run, { ...options, timeoutSec }, control),
    output: excerpt(run.output, OUTPUT_LINES),
  };
}

export function checkName({ name, command }: CompiledOptions): string {
  return name ?? (typeof command === "string" ? command : command.map(shellWord).join(" "));
}

function graderOf({ score, minScore }: CompiledOptions): CompiledOptions["score"] {
  return score ?? (minScore === undefined ? undefined : "tests");
}

function grade(
  run: RunOnCopy,
  options: CompiledOptions,
  control?: Control,
): Pick<Verdict, "outcome" | "score" | "reason"> {
  if (run.problem) return { outcome: "inconclusive", reason: `${run.problem}. Install it, or correct \`command\`.` };
  if (namesTests(options)) return gradeByName(run, options, control);
  const { minScore, exitCode = 0 } = options;
  const shortfall = exitCode === 0 ? shortfallOf(run, control) : undefined;
  const exitFault = faultOf(run, options);
  const lack = shortfall && `exited with ${run.exitCode}, but ${shortfall.reason}`;
  if (!exitFault && shortfall?.outcome === "inconclusive") return { outcome: "inconclusive", reason: lack! };
  const fault = exitFault ?? lack ?? hiddenFailure(run, control);
  const reason = fault ?? `exited with ${run.exitCode}.`;
  const grader = graderOf(options);
  if (!grader) return { outcome: fault ? "fail" : "pass", score: fault ? 0 : 1, reason };
  const { stdout, output } = run;
  const score =
    grader === "tests"
      ? testShare(run.reports, shortfall?.missing)
      : grader({ exitCode: run.exitCode, stdout, output });
  if (typeof score !== "number" || !(score >= 0 && score <= 1)) {
    const why = grader === "tests" ? "its output counts no tests" : `\`score\` gave ${score}, not 0 to 1`;
    const unscored = `exited with ${run.exitCode}, but ${why}.`;
    return fault ? { outcome: "fail", score: 0, reason } : { outcome: "inconclusive", reason: unscored };
  }
  // A run that failed although every counted test passed was cut short, so its count proves nothing.
  if (fault && score === 1 && grader === "tests") return { outcome: "fail", score: 0, reason };
  if (minScore === undefined) return { outcome: fault ? "fail" : "pass", score, reason };
  const uncounted = fault && grader === "tests" && run.reports.some(({ hasBrokenFile }) => hasBrokenFile);
  const otherFault =
    faultOf(run, { ...options, exitCode: run.exitCode }) ??
    (uncounted ? "a test file did not load, so its tests are missing from the score." : shortfall?.reason);
  const scored = `scored ${Number(score.toFixed(3))}, and a pass needs ${minScore}.`;
  return { outcome: !otherFault && score >= minScore ? "pass" : "fail", score, reason: otherFault ?? scored };
}

/** Throws when the options name tests and also ask for another way to decide. */
function namesTests({ failToPass, passToPass, exitCode, minScore, score }: CompiledOptions): boolean {
  if (!failToPass && !passToPass) return false;
  if (!failToPass?.length && !passToPass?.length) {
    throw configError("verify.compiled: failToPass and passToPass name no test. Name one, or leave them out.");
  }
  if (exitCode === undefined && minScore === undefined && typeof score !== "function") return true;
  throw configError(
    "verify.compiled: failToPass and passToPass decide the verdict. Leave out exitCode, minScore and a score function.",
  );
}

function gradeByName(
  run: RunOnCopy,
  options: CompiledOptions,
  control?: Control,
): Pick<Verdict, "outcome" | "score" | "reason"> {
  const fault = faultOf(run, { ...options, exitCode: run.exitCode });
  if (fault) return { outcome: "fail", score: 0, reason: fault };
  const { outcome, reason, share: passed } = judgeNamedTests(options, run.reports, control?.runs[0]?.reports);
  if (outcome === "inconclusive") return { outcome, reason };
  return { outcome, reason, score: options.score ? passed : Number(outcome === "pass") };
}

/** In the template a failed test fails the command, so the agent has changed what its exit code means. */
function hiddenFailure({ reports }: RunOnCopy, control: Control | undefined): string | undefined {
  const hasFailure = reports.at(-1)?.failed || reports.at(-1)?.hasBrokenFile;
  return hasFailure && control?.runs[0]?.exitCode ? "exited with 0, but tests failed." : undefined;
}

function faultOf(run: ProgramRun, { exitCode = 0, stdout, timeoutSec }: CompiledOptions): string | undefined {
  if (run.timedOut) return `did not finish in ${timeoutSec} s. Raise \`timeoutSec\` if it needs longer.`;
  if (run.exitCode === undefined) return `was ended by ${run.signal ?? "an excess of output"}.`;
  if (run.exitCode !== exitCode) return `exited with ${run.exitCode}, not ${exitCode}.`;
  if (typeof stdout === "string" && !run.stdout.includes(stdout)) return `did not print ${JSON.stringify(stdout)}.`;
  if (stdout instanceof RegExp && run.stdout.search(stdout) < 0) return `printed nothing that matches ${stdout}.`;
  return undefined;
}
