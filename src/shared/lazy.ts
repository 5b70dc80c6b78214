import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** Loads a dependency at first use from synchronous code, so that a replay does not pay for what it does not need. */
export function requireLazily<Module>(name: string): Module {
  return require(name) as Module;
}
