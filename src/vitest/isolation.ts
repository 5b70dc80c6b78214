// Gives each case file fresh project modules and the process as it was, in a worker whose packages stay loaded.
import { createRequire, isBuiltin, syncBuiltinESMExports } from "node:module";
import type { TestRunner } from "vitest";
import { runningInterceptors } from "../network/msw-internals.ts";
import { requireLazily } from "../shared/lazy.ts";
import { distFolder } from "./dist-folder.ts";
import { SavedProperties } from "./saved-properties.ts";
import { aroundExternalImports, expectRegistries, forgetMocks } from "./vitest-internals.ts";
import type { VitestApi } from "./worker.ts";

type Variables = Record<string, string | undefined>;
type VariableChange = [name: string, from: string | undefined, to: string | undefined];

/** The built-in modules that tests and libraries replace functions of. */
const PATCHED_BUILTINS = ["node:fs", "node:fs/promises", "node:child_process", "node:http", "node:https"];
/** Vitest reports no such error while anything else listens for it. */
const ERROR_EVENTS: string[] = ["uncaughtException", "unhandledRejection"];

/** The process as it was before the file that is running. */
let saved: { properties: SavedProperties; restoreProcess: () => void } | undefined;
/** What each package did to the environment when it was loaded, as `dotenv/config` does. */
const variablesOfPackages = new Map<string, VariableChange[]>();

/** Call it before a file and its set-up files load. What Retread patches for good must be in place by then. */
export function enterFile(runner: TestRunner, vitest: VitestApi): void {
  // A file that was only collected has had no end.
  leaveFile(vitest);
  vitest.vi.resetModules();
  forgetMocks(runner);
  forgetRequiredFiles();
  const objects = [
    globalThis,
    Date,
    Math,
    console,
    ...PATCHED_BUILTINS.map((id) => requireLazily<object>(id)),
    ...expectRegistries(vitest),
  ];
  aroundExternalImports(runner, (id, load) => (isBuiltin(id) ? load() : importPackage(id, load, objects)));
  saved = { properties: new SavedProperties(objects), restoreProcess: saveProcess() };
}

/** Undoes what the file has done to the process. */
export function leaveFile({ vi }: VitestApi): void {
  if (!saved) return;
  vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs();
  // msw remembers what it has patched, and would not patch it again for the next file's server.
  for (const each of runningInterceptors()) if (!saved.properties.has(globalThis, each.symbol)) each.dispose();
  if (saved.properties.restore()) syncBuiltinESMExports();
  saved.restoreProcess();
  saved = undefined;
}

/**
 * A package is loaded once in a worker. So the globals that it sets then are kept, since it may rely on them, and the
 * variables that it sets are set again for each file that imports it.
 */
async function importPackage(id: string, load: () => Promise<unknown>, objects: object[]): Promise<unknown> {
  const known = variablesOfPackages.get(id);
  if (known) {
    for (const [name, from, to] of known) if (process.env[name] === from) setVariable(name, to);
    return load();
  }
  const [properties, variables] = [new SavedProperties(objects), { ...process.env }];
  const module = await load();
  saved?.properties.keepChangesSince(properties);
  variablesOfPackages.set(id, variableChanges(variables));
  return module;
}

function saveProcess(): () => void {
  const { env } = process;
  const variables = { ...env };
  // These globals have setters, so an assignment leaves their properties as they were.
  const assignable = { Date, performance };
  const folder = process.cwd();
  const events: NodeJS.EventEmitter = process;
  const listeners = new Set(ERROR_EVENTS.flatMap((event) => events.listeners(event)));
  return () => {
    Object.assign(globalThis, assignable);
    process.env = env;
    for (const [name, from] of variableChanges(variables)) setVariable(name, from);
    if (!isInFolder(folder)) process.chdir(folder);
    for (const event of ERROR_EVENTS) {
      for (const listener of events.listeners(event))
        if (!listeners.has(listener)) events.off(event, listener as never);
    }
  };
}

/** `cwd` throws once the folder has been removed, as a workspace is. */
function isInFolder(folder: string): boolean {
  try {
    return process.cwd() === folder;
  } catch {
    return false;
  }
}

function variableChanges(before: Variables): VariableChange[] {
  const now = { ...process.env };
  return Object.keys({ ...before, ...now })
    .filter((name) => before[name] !== now[name])
    .map((name) => [name, before[name], now[name]]);
}

function setVariable(name: string, value: string | undefined): void {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}

/** `require` has a cache of its own, under real paths, so a linked package counts as the project's. An addon cannot load twice. */
function forgetRequiredFiles(): void {
  const { cache } = createRequire(import.meta.url);
  for (const file of Object.keys(cache)) {
    const path = file.replaceAll("\\", "/");
    if (!path.includes("/node_modules/") && !path.startsWith(distFolder) && !path.endsWith(".node")) delete cache[file];
  }
}
