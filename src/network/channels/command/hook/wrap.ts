import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type { SpawnRequest } from "../../../node-internals.ts";
import { ifThere } from "../files.ts";

const BASHES = ["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash", "/run/current-system/sw/bin/bash"];
/** The wrapper's shell changes these. */
const SHELLS_OWN = ["_", "PWD", "OLDPWD", "SHLVL"];

export function variablesIn(pairs: string[]): Record<string, string> {
  return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s))) as Record<string, string>;
}

/** The arguments that make `env` give these variables their values, or remove them. */
export function envArguments(variables: [string, string | undefined][]): string[] {
  return [
    ...variables.flatMap(([name, value]) => (value === undefined ? ["-u", name] : [])),
    ...variables.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
  ];
}

/** Whether the wrapper can take a program's place unnoticed. One that cannot start must fail as it would have. */
export function canWrap({ file, args, cwd, envPairs, stdio }: SpawnRequest): boolean {
  if (file !== args[0] || file.includes("=") || (Array.isArray(stdio) && stdio.length > 3)) return false;
  const folders = file.includes("/") ? [""] : (variablesIn(envPairs).PATH ?? "/usr/bin:/bin").split(delimiter);
  const canRun = (folder: string): boolean =>
    ifThere(() => accessSync(resolve(cwd ?? "", join(folder, file)), constants.X_OK) ?? true) ?? false;
  return folders.some(canRun) && existsSync(resolve(cwd ?? "")) && BASHES.some((path) => existsSync(path));
}

/** The request that starts a program through the wrapper. */
export function wrapped(request: SpawnRequest, wrapper: string, slot: string): SpawnRequest {
  const env = variablesIn(request.envPairs);
  const restore = envArguments(SHELLS_OWN.map((name) => [name, env[name]]));
  const file = BASHES.find((path) => existsSync(path))!;
  // With -p, bash reads no start-up file and takes no option from its environment.
  return { ...request, file, args: [file, "-p", wrapper, slot, String(restore.length), ...restore, ...request.args] };
}
