import { join } from "node:path";
import type { RunSettings } from "../executor/settings.ts";
import { digest } from "../shared/digest.ts";
import { writeAtomic } from "../shared/files.ts";
import { canonicalJson } from "../shared/json.ts";
import { type Factors, valuesOf } from "./attribution/factors.ts";
import { retreadVersion } from "./fingerprint.ts";
import type { Fingerprint, Report } from "./types.ts";

export interface RunCircumstances {
  vitestVersion: string;
  startedAt: Date;
  /** Such as `2/4`. */
  shard?: string;
}

/** Writes `run-meta.json`: what the run depended on, as a whole and case by case. */
export function writeRunMeta(settings: RunSettings, { summary, cases }: Report, facts: RunCircumstances): void {
  const ran = cases.filter(({ fingerprint }) => fingerprint);
  const observed = ran.flatMap(({ trials }) => trials.map((trial) => trial.observed));
  const part = (name: keyof Fingerprint): string =>
    digest(distinct(ran.map((result) => result.fingerprint![name])).join());
  const meta = {
    formatVersion: 1,
    startedAt: facts.startedAt.toISOString(),
    durationMs: Date.now() - facts.startedAt.getTime(),
    mode: summary.mode,
    http: settings.http,
    shard: facts.shard,
    baseline: summary.baseline,
    exitCode: summary.exitCode,
    fingerprint: {
      model: part("model"),
      sample: part("sample"),
      harness: part("harness"),
      environment: part("environment"),
    },
    models: distinct(observed.flatMap(({ models }) => models)),
    providers: distinct(observed.flatMap(({ providers }) => providers)),
    harnesses: distinct(ran.flatMap(({ harness }) => harness ?? [])),
    harnessDetails: distinctJson(ran.flatMap(({ factors }) => (factors?.harness ? harnessDetails(factors) : []))),
    modelSettings: distinctJson(observed.flatMap(({ modelSettings = [] }) => modelSettings)),
    environment: {
      node: process.versions.node,
      os: `${process.platform}-${process.arch}`,
      retread: retreadVersion,
      vitest: facts.vitestVersion,
      seed: settings.seed,
    },
    cases: ran.map(({ id, variant, fingerprint }) => ({ id, variant, fingerprint })),
  };
  writeAtomic(join(settings.outputDir, "run-meta.json"), `${JSON.stringify(meta, null, 2)}\n`);
}

function harnessDetails(factors: Factors): object {
  const packages = Object.entries(factors).flatMap(([name, version]) =>
    name.startsWith("package ") ? [[name.slice("package ".length), version] as const] : [],
  );
  const { harness: name, version, plugins } = factors;
  return { name, version, plugins: valuesOf(plugins), packages: Object.fromEntries(packages) };
}

function distinctJson(values: object[]): unknown[] {
  return distinct(values.map(canonicalJson)).map((text): unknown => JSON.parse(text));
}

function distinct(values: string[]): string[] {
  return [...new Set(values)].sort();
}
