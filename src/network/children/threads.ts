import { syncBuiltinESMExports } from "node:module";
import threads, { type Worker, type WorkerOptions } from "node:worker_threads";
import { clockOption, type Link, LINK_VARIABLE, requireOption } from "./link.ts";

/** Set for a thread that runs source text. */
export const TAKES_NO_IMPORT = "RETREAD_TAKES_NO_IMPORT";

/** How a thread is to start. */
export interface ThreadPlan {
  link: Link;
  preload: string;
  onStart?(worker: Worker): void;
}

/** Has each worker thread load the preload before its own code, if `plan` gives one. */
export function preloadThreads(plan: (env: NodeJS.ProcessEnv) => ThreadPlan | undefined): void {
  threads.Worker = new Proxy(threads.Worker, {
    construct(real, [file, options = {}]: [string | URL, WorkerOptions?], target) {
      const planned = plan(typeof options.env === "object" ? options.env : process.env);
      if (!planned) return Reflect.construct(real, [file, options], target) as Worker;
      // A thread gets a copy of this as it is made.
      threads.setEnvironmentData(LINK_VARIABLE, planned.link);
      threads.setEnvironmentData(TAKES_NO_IMPORT, options.eval === true);
      const worker = Reflect.construct(real, [file, withPreload(options, planned.preload)], target) as Worker;
      planned.onStart?.(worker);
      return worker;
    },
  });
  syncBuiltinESMExports();
}

function withPreload(options: WorkerOptions, preload: string): WorkerOptions {
  const { env = process.env, execArgv = [] } = options;
  const last = options.eval ? [] : [clockOption(preload)];
  // A thread reads NODE_OPTIONS only from an environment of its own.
  if (typeof env === "symbol") return { ...options, execArgv: [`--require=${preload}`, ...execArgv, ...last] };
  return { ...options, env: { ...env, NODE_OPTIONS: [requireOption(preload), env.NODE_OPTIONS, ...last].join(" ") } };
}
