import { pathToFileURL } from "node:url";
import { createVitest } from "vitest/node";

/** Imports a user's module outside a test run. TypeScript is compiled as a case file's imports are. */
export async function importModule(path: string): Promise<Record<string, unknown>> {
  if (/\.[cm]?js$/.test(path)) return import(pathToFileURL(path).href);
  const environment = { ...process.env };
  // It stays open, because the module may import more as it runs.
  const vitest = await createVitest("test", { config: false, watch: false });
  // Vitest marks the process as a test run, and this is real work.
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  return vitest.import(path);
}
