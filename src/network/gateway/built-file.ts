import { createRequire } from "node:module";
import { join } from "node:path";

/** The compiled form of a file under `src`, for a thread or a process, which cannot load TypeScript on Node 20. */
export function builtFile(path: string): string {
  return join(createRequire(import.meta.url).resolve("vitest-retread/package.json"), "../dist/src", path);
}
