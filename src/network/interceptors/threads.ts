import { syncBuiltinESMExports } from "node:module";
import threads, { type WorkerOptions } from "node:worker_threads";
import { clockPreload } from "../../clock/child-clock.ts";
import { caseNetwork } from "../context.ts";

/** Gives each worker thread that a case starts the case's clock. */
export function watchThreads(): void {
  threads.Worker = new Proxy(threads.Worker, {
    construct(real, [file, options = {}]: [string | URL, WorkerOptions?], target) {
      const clock = caseNetwork()?.clock;
      return Reflect.construct(
        real,
        [file, clock ? withPreload(options, clockPreload(clock, true)) : options],
        target,
      ) as object;
    },
  });
  syncBuiltinESMExports();
}

function withPreload(options: WorkerOptions, preload: string): WorkerOptions {
  const { env = process.env, execArgv = [] } = options;
  // A thread reads NODE_OPTIONS only from an environment of its own.
  if (typeof env === "symbol") return { ...options, execArgv: [...execArgv, `--import=${preload}`] };
  return { ...options, env: { ...env, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} --import=${preload}`.trim() } };
}
