import { cpus } from "node:os";
import { configError } from "../shared/errors.ts";
import { readJson, writeAtomic } from "../shared/files.ts";
import type { Timing } from "./time-trial.ts";

const FORMAT_VERSION = 1;
/** Runs within one process agree better than runs in two, so a smaller change than this is never called one. */
const SMALLEST_CHANGE = 0.1;

/** A saved result of `retread bench`. */
export interface Timings {
  formatVersion: number;
  machine: string;
  cases: (Timing & { id: string; variant?: string })[];
}

export interface TimingChange {
  savedMs: number;
  /** The new median over the saved one. */
  ratio: number;
  verdict: "slower" | "faster" | "within noise";
}

export function thisMachine(): string {
  return `${cpus()[0]?.model ?? process.arch}, ${process.platform}, Node ${process.versions.node.split(".")[0]}`;
}

export function readTimings(path: string, shownAs: string): Timings {
  const fix = "Delete it, or name another file with --file, and run `retread bench --save`.";
  const saved = readJson(path, shownAs, fix) as Partial<Timings> | null;
  if (Number(saved?.formatVersion) > FORMAT_VERSION) {
    throw configError(`${shownAs} was written by a newer Retread. Update vitest-retread to read it.`);
  }
  if (!Array.isArray(saved?.cases) || !saved.cases.every((timing) => timing?.medianMs > 0)) {
    throw configError(`${shownAs} is not a result of \`retread bench\`.\n${fix}`);
  }
  return saved as Timings;
}

export function writeTimings(path: string, cases: Timings["cases"]): void {
  writeAtomic(path, `${JSON.stringify({ formatVersion: FORMAT_VERSION, machine: thisMachine(), cases }, null, 2)}\n`);
}

/** A change counts when the middle halves of the two sets of runs do not overlap. */
export function changeOf(saved: Timing, now: Timing): TimingChange {
  const ratio = now.medianMs / saved.medianMs;
  const isNoise = Math.abs(ratio - 1) < SMALLEST_CHANGE || (now.lowMs <= saved.highMs && saved.lowMs <= now.highMs);
  return { savedMs: saved.medianMs, ratio, verdict: isNoise ? "within noise" : ratio > 1 ? "slower" : "faster" };
}
