import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { caseName } from "../../results/case-name.ts";
import { exitCodeOf } from "../../results/exit-code.ts";
import {
  changeOf,
  readTimings,
  thisMachine,
  type TimingChange,
  type Timings,
  writeTimings,
} from "../../results/timings.ts";
import type { Report } from "../../results/types.ts";
import { configError, RetreadError } from "../../shared/errors.ts";
import { runProject } from "../../vitest/node-api.ts";
import { locate } from "../last-run.ts";
import { print, table, withStdoutKept } from "../output.ts";
import { checkOptions } from "../run-options.ts";
import type { RunFlags } from "./run.ts";

interface Flags extends RunFlags {
  time?: number;
  save?: boolean;
  file?: string;
  maxSlowdown?: number;
}

type Timed = Timings["cases"][number];

export async function run(files: string[], flags: Flags): Promise<number> {
  const { time = 500, save, file, maxSlowdown, id, tag, json, ...project } = flags;
  const options = checkOptions({ ...project, files, maxWorkers: 1 });
  const path = resolve(file ?? join((await locate(options)).outputDir, "bench.json"));
  const shownAs = relative(".", path);
  const saved = existsSync(path) ? readTimings(path, shownAs) : undefined;
  if (!saved && (maxSlowdown !== undefined || (file && !save))) {
    throw configError(
      `There is no saved result to compare with at ${shownAs}. Save one with \`retread bench --save\`.`,
    );
  }

  const request = { mode: "replay", ids: id, tags: tag, quiet: true, bench: { timeMs: time } } as const;
  const { report, tests } = await withStdoutKept(() => runProject(options, request));
  const timed = tests.flatMap(({ meta: { retreadCase: listing, retreadTiming: timing } }): Timed[] =>
    listing && timing ? [{ id: listing.id, variant: listing.variant, ...timing }] : [],
  );
  refuseBrokenReplay(report);
  if (timed.length === 0)
    throw configError("No case was timed: `retread bench` needs a benchCase or YAML case with a harness.");

  const earlier = new Map(saved?.cases.map((timing) => [caseName(timing), timing]));
  const cases = timed.map((timing) => {
    const before = earlier.get(caseName(timing));
    return { ...timing, change: before && changeOf(before, timing) };
  });
  const isSameMachine = saved?.machine === thisMachine();
  if (save) {
    // A filtered run keeps the other cases' timings, unless another machine took them.
    const kept = isSameMachine ? earlier : [];
    writeTimings(path, [...new Map([...kept, ...timed.map((timing) => [caseName(timing), timing] as const)]).values()]);
  }
  const warning = saved && !isSameMachine ? `The saved result is from another machine: ${saved.machine}.` : undefined;
  print({ json }, { machine: thisMachine(), cases, warning }, () => {
    const ending = save
      ? `Saved in ${shownAs}.`
      : !saved && "To compare later runs with this one: retread bench --save";
    return [timingTable(cases), warning, ending].filter(Boolean).join("\n\n");
  });
  const limit = 1 + (maxSlowdown ?? Infinity) / 100;
  return cases.some(({ change }) => change?.verdict === "slower" && change.ratio > limit)
    ? exitCodeOf("failed-check")
    : 0;
}

function refuseBrokenReplay({ summary, cases }: Report): void {
  const broken = cases.find(
    ({ status, failureClass }) => status === "errored" || failureClass === "divergence" || failureClass === "timeout",
  );
  const problem = summary.errors[0] ?? broken;
  if (!problem) return;
  const where = "id" in problem ? caseName(problem) : (problem.file ?? "The run");
  throw new RetreadError(
    problem.failureClass!,
    `Only a harness that replays can be timed. ${where}: ${problem.message}`,
  );
}

function timingTable(cases: (Timed & { change?: TimingChange })[]): string {
  const ms = (value: number): string => `${value.toFixed(value < 10 ? 2 : 1)} ms`;
  const rows = cases.map(({ change, ...timing }) => [
    caseName(timing),
    ms(timing.medianMs),
    `${ms(timing.lowMs)} to ${ms(timing.highMs)}`,
    String(timing.runs),
    ...(change ? [ms(change.savedMs), `${change.ratio.toFixed(2)}x, ${change.verdict}`] : []),
  ]);
  const comparing = cases.some(({ change }) => change) ? ["SAVED", "CHANGE"] : [];
  return table([["CASE", "MEDIAN", "MIDDLE HALF", "RUNS", ...comparing], ...rows]);
}
