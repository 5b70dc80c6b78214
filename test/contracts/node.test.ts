// What src/network/node-internals.ts assumes of Node. A test's name says what has moved when it fails.
import childProcess, { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { Agent, get } from "node:http";
import { connect, createServer, Socket } from "node:net";
import { join } from "node:path";
import { connect as connectTls } from "node:tls";
import { text } from "node:stream/consumers";
import { writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import {
  aroundAddRequest,
  aroundSpawnSync,
  aroundSpawn,
  connectArguments,
  holdWrites,
  isFromRequest,
  listenNow,
  setEnvironmentDefaults,
  spawnSyncBinding,
  transferable,
  withVariables,
} from "../../src/network/node-internals.ts";
import { tempFolder } from "../support/project.ts";

test("net.Server#_listen2(host, port, family) binds at once", async () => {
  const server = createServer((socket) => socket.end("hello"));
  onTestFinished(() => server.close());
  const port = listenNow(server);
  expect(server.address()).toEqual({ address: "127.0.0.1", family: "IPv4", port });
  expect(await text(connect(port, "127.0.0.1"))).toBe("hello");
});

test.for(["spawn", "exec", "execFile", "fork"])("%s ends in ChildProcess#spawn({ envPairs })", async (name) => {
  const original = Object.getOwnPropertyDescriptor(ChildProcess.prototype, "spawn");
  onTestFinished(() => Object.defineProperty(ChildProcess.prototype, "spawn", original));
  aroundSpawn((options, spawn) => spawn(withVariables(options, { REPLACED: "new" })));
  const script = join(tempFolder(), "print.cjs");
  writeFileSync(script, "console.log(process.env.KEPT, process.env.REPLACED)");
  const options = { env: { KEPT: "kept", REPLACED: "old" }, silent: true };
  const args = { exec: [`"${process.execPath}" "${script}"`], fork: [script] }[name] ?? [process.execPath, [script]];
  const child = childProcess[name](...args, options);
  expect(await text(child.stdout)).toBe("kept new\n");
});

test("process.env reads unset variables from its prototype, and can still be given them", () => {
  const prototype = Object.getPrototypeOf(process.env);
  onTestFinished(() => {
    Object.setPrototypeOf(process.env, prototype);
    delete process.env.CONTRACT_KEY;
  });
  setEnvironmentDefaults(["CONTRACT_KEY"], () => "default");
  const state = () => [process.env.CONTRACT_KEY, Object.hasOwn(process.env, "CONTRACT_KEY")];
  expect(state()).toEqual(["default", false]);
  process.env.CONTRACT_KEY = "real";
  expect(state()).toEqual(["real", true]);
});

const loopback = { host: "127.0.0.1", port: 8080 };
test.for([
  ["net.connect(port, host)", () => connect(8080, "127.0.0.1"), loopback],
  ["net.connect(options)", () => connect(loopback), loopback],
  ["net.connect(port)", () => connect(8080), { port: 8080 }],
  ["net.connect(path)", () => connect("some.sock"), { path: "some.sock" }],
  ["tls.connect(options)", () => connectTls(loopback), loopback],
])("%s calls Socket#connect with plain or normalised arguments", ([, open, target]) => {
  const spy = vi.spyOn(Socket.prototype, "connect").mockReturnThis();
  onTestFinished(() => spy.mockRestore());
  open().destroy();
  expect(spy.mock.calls.map((args) => connectArguments(args).options)).toMatchObject([target]);
});

test("Socket#connecting can be set, and makes a socket queue its writes", async () => {
  const refusal = new Error("refused");
  const socket = new Socket();
  const failed = once(socket, "error");
  holdWrites(socket).write("hello");
  expect(socket.errored).toBeNull();
  socket.destroy(refusal);
  expect(await failed).toEqual([refusal]);
});

test("ChildProcess#spawn takes the file and arguments that the shell option makes", async () => {
  const original = Object.getOwnPropertyDescriptor(ChildProcess.prototype, "spawn");
  onTestFinished(() => Object.defineProperty(ChildProcess.prototype, "spawn", original));
  aroundSpawn((request, spawn) => spawn({ ...request, file: "echo" }));
  const child = childProcess.exec("ls");
  expect(child.spawnfile).toBe("/bin/sh");
  expect(await text(child.stdout)).toBe("-c ls\n");
});

test("execSync ends in the spawn of the binding spawn_sync, and returns what that does", () => {
  const binding = process.binding("spawn_sync");
  const [{ spawn }, { spawnSync, execSync, execFileSync }] = [binding, childProcess];
  onTestFinished(() => {
    binding.spawn = spawn;
    Object.assign(childProcess, { spawnSync, execSync, execFileSync });
  });
  aroundSpawnSync(({ args, stdio }, _, env) => {
    const seen = JSON.stringify([args, stdio[1].type, String(stdio[0].input), env]);
    return { status: 0, signal: null, pid: 0, output: [null, Buffer.from(seen), Buffer.alloc(0)] };
  });
  const seen = JSON.parse(childProcess.execSync("ls", { input: "in", env: { A: "1" } }));
  expect(seen).toEqual([["/bin/sh", "-c", "ls"], "pipe", "in", { A: "1" }]);
});

test.for(["spawnSync", "execSync", "execFileSync"])(
  "%s ends in the spawn_sync binding, with options that can be cloned",
  (name) => {
    const { spawn } = spawnSyncBinding();
    onTestFinished(() => void (spawnSyncBinding().spawn = spawn));
    aroundSpawnSync((options, run) => run(structuredClone(transferable(withVariables(options, { ADDED: "added" })))));
    const cwd = tempFolder();
    const options = { cwd, input: "console.log(process.env.ADDED, process.cwd())", encoding: "utf8", own: () => 0 };
    const result = childProcess[name](name === "execSync" ? `"${process.execPath}"` : process.execPath, options);
    expect(result.stdout ?? result).toBe(`added ${cwd}\n`);
  },
);

test("a request asks its agent for a socket with Agent#addRequest", () => {
  const { addRequest } = Agent.prototype;
  onTestFinished(() => void (Agent.prototype.addRequest = addRequest));
  const asked = [];
  aroundAddRequest((request) => asked.push(request));
  const request = get("http://127.0.0.1:9");
  expect(asked).toEqual([request]);
});

test.for([
  ["with", {}],
  ["without", { createConnection: connect, headers: {} }],
])("a request %s an agent hands its options to the socket", ([, options]) => {
  const spy = vi.spyOn(Socket.prototype, "connect").mockReturnThis();
  onTestFinished(() => spy.mockRestore());
  get("http://127.0.0.1:9", options).on("error", Object).destroy();
  connect(loopback).destroy();
  expect(spy.mock.calls.map((args) => isFromRequest(connectArguments(args).options))).toEqual([true, false]);
});
