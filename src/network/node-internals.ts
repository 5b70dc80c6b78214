// Every use of an interface that Node does not document. test/contracts/node.test.ts checks each one.
import childProcess, { ChildProcess } from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import type { AddressInfo, Server, Socket } from "node:net";

/** Binds a random loopback port at once, and returns it. The public `listen` takes a tick to look the host up. */
export function listenNow(server: Server): number {
  (server as Server & { _listen2(host: string, port: number, family: number): void })._listen2("127.0.0.1", 0, 4);
  return (server.address() as AddressInfo).port;
}

/** Adds variables to the environment of each program that `spawn`, `exec`, `execFile` or `fork` starts from now on. */
export function addToChildEnvironments(
  variablesNow: (env: NodeJS.ProcessEnv) => Record<string, string> | undefined,
): void {
  const prototype = ChildProcess.prototype as ChildProcess & { spawn: (options: { envPairs: string[] }) => unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const variables = variablesNow(
      Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s))) as NodeJS.ProcessEnv,
    );
    if (variables) {
      options.envPairs = [
        ...options.envPairs.filter((pair) => !Object.hasOwn(variables, pair.split("=", 1)[0]!)),
        ...Object.entries(variables).map(([name, value]) => `${name}=${value}`),
      ];
    }
    return spawn.call(this, options);
  };
}

/** Gives variables a value while they are unset. They do not become keys of `process.env`, which only inherits them. */
export function setEnvironmentDefaults(names: string[], defaultNow: () => string | undefined): void {
  const defaults = Object.create(Object.getPrototypeOf(process.env) as object) as object;
  for (const name of names) {
    Object.defineProperty(defaults, name, {
      get: defaultNow,
      set(value: string) {
        Object.defineProperty(process.env, name, { value, configurable: true, enumerable: true, writable: true });
      },
    });
  }
  Object.setPrototypeOf(process.env, defaults);
}

/** Where a call of `Socket.prototype.connect` leads, or `undefined` for a socket file. */
export function connectTarget(args: unknown[]): { host: string; port: number } | undefined {
  // `net.connect` passes its arguments on as one array.
  const [first, second] = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  const given =
    typeof first === "object" ? first : { port: first, host: typeof second === "string" ? second : undefined };
  const { host, port, path } = (given ?? {}) as { host?: string; port?: unknown; path?: string };
  return path || Number.isNaN(Number(port)) ? undefined : { host: host || "localhost", port: Number(port) };
}

/** Fails a socket that was never connected, as a refused connection does. */
export function failToConnect(socket: Socket, error: Error): Socket {
  // While it is connecting, a socket queues what is written to it. Otherwise a write fails first, with its own error.
  Object.assign(socket, { connecting: true });
  process.nextTick(() => socket.destroy(error));
  return socket;
}

/** A program as Node hands it to the system, with `shell` and the like already worked in. `args` starts with its name. */
export interface SpawnRequest {
  file: string;
  args: string[];
  cwd?: string;
  envPairs: string[];
  stdio?: unknown;
}

export interface SpawnSyncRequest extends SpawnRequest {
  stdio: { type: string; input?: Uint8Array }[];
  maxBuffer?: number;
}

export interface SpawnSyncResult {
  status: number | null;
  signal: string | null;
  output: (Buffer | null)[] | null;
  pid: number;
  error?: unknown;
}

/** Has `around` start each program of `spawn`, `exec`, `execFile` and `fork`. The child keeps the name that it was asked for by. */
export function aroundSpawn(
  around: (request: SpawnRequest, spawn: (request: SpawnRequest) => unknown) => unknown,
): void {
  const prototype = ChildProcess.prototype as ChildProcess & { spawn: (request: SpawnRequest) => unknown };
  const { spawn } = prototype;
  prototype.spawn = function (request) {
    const result = around(request, (changed) => spawn.call(this, changed));
    Object.assign(this, { spawnfile: request.file, spawnargs: request.args });
    return result;
  };
}

/** As `aroundSpawn`, for their synchronous forms. `env` is the caller's own, before any earlier patch added to it. */
export function aroundSpawnSync(
  around: (
    request: SpawnSyncRequest,
    spawn: (request: SpawnRequest) => SpawnSyncResult,
    env: NodeJS.ProcessEnv,
  ) => SpawnSyncResult,
): void {
  type Binding = { spawn: (request: SpawnRequest) => SpawnSyncResult };
  const binding = (process as unknown as { binding(name: string): Binding }).binding("spawn_sync");
  const { spawn } = binding;
  let env: NodeJS.ProcessEnv | undefined;
  binding.spawn = (request) => around(request as SpawnSyncRequest, spawn, env ?? process.env);
  for (const name of ["spawnSync", "execSync", "execFileSync"] as const) {
    const original = childProcess[name] as (...args: unknown[]) => never;
    childProcess[name] = (...args: unknown[]) => {
      env = (args as ({ env?: NodeJS.ProcessEnv } | undefined)[]).find((argument) => argument?.env)?.env;
      return original(...args);
    };
  }
  syncBuiltinESMExports();
}
