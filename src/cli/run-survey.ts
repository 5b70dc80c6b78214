import { join, sep } from "node:path";
import type { RunSettings } from "../executor/settings.ts";
import type { SurveyedTrial } from "../probe/types.ts";
import { runError } from "../report/format.ts";
import { RetreadError } from "../shared/errors.ts";
import { runProject } from "../vitest/node-api.ts";
import type { RunRequest } from "../vitest/types.ts";
import type { BenchmarkOptions } from "./run-options.ts";

export interface Surveyed {
  trials: SurveyedTrial[];
  settings: RunSettings;
  /** The case files, relative to the project root. */
  files: string[];
}

/** Replays the chosen cases past their changes. It writes no report, baseline or cassette. */
export async function runSurvey(
  options: BenchmarkOptions,
  request: RunRequest & Required<Pick<RunRequest, "survey">>,
): Promise<Surveyed> {
  const { root, config, project, files, maxWorkers, signal, ids, tags } = options;
  const { report, tests, surveys } = await runProject(
    { root, config, project, files, maxWorkers, signal, retry: 0 },
    { mode: "ablate", ids, tags, quiet: true, unreported: true, ...request },
  );
  const unstarted = report.cases.find(({ status, trials }) => status === "errored" && trials.length === 0);
  const [error] = report.summary.errors;
  // Once calls have been paid for, their results are worth more than the error.
  if (!request.survey.sample) {
    if (error) throw new RetreadError(error.failureClass, runError(error));
    if (unstarted) throw new RetreadError(unstarted.failureClass!, `${unstarted.id}: ${unstarted.message}`);
  }
  const { settings } = tests[0]!;
  return { trials: surveys, settings, files: [...new Set(tests.map(({ file }) => file))] };
}

/** Selects just the tests that these trials belong to. */
export function onlyTestsOf(trials: readonly SurveyedTrial[], { files, settings }: Surveyed): Record<string, string[]> {
  const testsIn = (file: string): string[] =>
    trials.filter((trial) => trial.file === join(settings.root, file)).map(({ test }) => test);
  return Object.fromEntries(files.map((file) => [file.replaceAll(sep, "/"), testsIn(file)]));
}
