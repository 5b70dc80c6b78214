import type * as Vitest from "vitest";
import type { RunPlan, TestHost } from "../cases/types.ts";
import type { OutsideSettings } from "../network/outside.ts";
import type { Secrets } from "../secrets/secrets.ts";

export type VitestApi = typeof Vitest;

/** What the tests of one run share in one worker. */
export interface Worker extends Pick<TestHost, "update" | "once" | "provided"> {
  vitest: VitestApi;
  /** The folder that Vite's URLs start from. */
  viteRoot: string;
  /** The code that Vite made of a loaded file. */
  codeOf: (file: string) => string;
  plan: RunPlan;
  project: string;
  /** What is kept out of the console and of the errors that Vitest prints. It has no part in any result. */
  secrets: Secrets;
}

/** What holds for the traffic that belongs to no harness's run. */
export function outsideSettings({ settings, paid }: RunPlan): OutsideSettings {
  return { ...settings, limits: paid && { ...settings, ledger: paid.ledger } };
}

let cache = { run: "", values: new Map<string, unknown>() };

/** Vitest makes a runner for each file, and the values outlive it. */
export function onceIn(run: string): TestHost["once"] {
  if (cache.run !== run) cache = { run, values: new Map() };
  const { values } = cache;
  return <T>(key: string, compute: () => T): T => {
    if (!values.has(key)) values.set(key, compute());
    return values.get(key) as T;
  };
}
