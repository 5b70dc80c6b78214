import { writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { serverHarness } from "../../src/harness/server-harness.ts";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { slowTest } from "./slow-test.ts";
import { chat, createApp, model, nodeServer } from "./support.ts";

const KEY = "sk-made-up-4f9a1c77e0b3d2a6";
const CASES = (ids) => `
  import { expect } from "vitest";
  import { benchCase, serverHarness } from "vitest-retread";
  const app = serverHarness({ command: ["node", "server.mjs"], ready: "/health", request: ${String(chat)} });
  for (const id of ${JSON.stringify(ids)}) benchCase.concurrent(id, { harness: app, prompt: id }, ({ trajectory }) => {
    expect(trajectory.toolCalls.map(({ args }) => args.about)).toEqual([id]);
    expect(trajectory).toRespondWith("found " + id);
  });`;

test("one server serves the concurrent cases of several files, and its start has a cassette of its own", async () => {
  const provider = await startProvider(model);
  const project = createProject({
    "server.mjs": nodeServer({ start: 'await complete([{ role: "user", content: "warm up" }]);' }),
    ".env.local": `OPENAI_API_KEY=${KEY}\nOPENAI_BASE_URL=${provider.url}/v1`,
    "a.bench-case.ts": CASES(["a1", "a2", "a3"]),
    "b.bench-case.yaml": `
      id: b
      prompt: b
      harness: { adapter: server, command: [node, server.mjs], ready: /health, request: "./chat.ts#chat" }
      asserts: [{ toRespondWith: found b }]`,
    "chat.ts": `export const chat = ${String(chat)};`,
  });
  project.edit("server.mjs", "appendFileSync(", 'try { process.loadEnvFile(".env.local"); } catch {}\nappendFileSync(');
  const recording = await project.vitest(["--maxWorkers=1"], { RETREAD_MODE: "record" });
  expect(recording.exitCode, recording.output).toBe(0);
  expect(project.read("events.log")).toMatch(/^start (\d+)\nstop \1\n$/);
  expect(provider.requests).toHaveLength(9);
  expect(new Set(provider.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${KEY}`]));
  expect(project.read("cassettes/a2.json")).not.toMatch(/"a1"|"a3"|warm up|api\/chat|sk-made-up/);

  provider.stop();
  project.write(".env.local", "");
  const alone = await project.vitest(["-t", "^a2$"], { ...provider.env, CI: "1" });
  expect(alone.exitCode, alone.output).toBe(0);
});

slowTest("workers take turns with servers that cannot run twice, whichever each needs first", async () => {
  const alone = `
    const { openSync, rmSync } = await import("node:fs");
    openSync(process.argv[2], "wx");
    process.on("exit", () => rmSync(process.argv[2]));`;
  const caseFile = (id, locks) => `
    import { benchCase, serverHarness } from "vitest-retread";
    for (const lock of ${JSON.stringify(locks)})
      benchCase("${id}-" + lock, { harness: serverHarness({ command: ["node", "server.mjs", lock], request: ${String(chat)} }) });`;
  const project = createProject({
    "server.mjs": nodeServer({ start: alone, route: 'response.end("Done.");' }),
    "a.bench-case.ts": caseFile("a", ["one", "two"]),
    "b.bench-case.ts": caseFile("b", ["two", "one"]),
  });
  const { exitCode, output } = await project.vitest(["--maxWorkers=2"]);
  expect(exitCode, output).toBe(0);
  expect(project.read("events.log").match(/^stop/gm)).toHaveLength(project.read("events.log").match(/^start/gm).length);
});

test("a Python server records and replays", async () => {
  const source = `
import json, os, sys, urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
class Route(BaseHTTPRequestHandler):
    def do_POST(self):
        body = {"model": "m", **json.loads(self.rfile.read(int(self.headers["content-length"])))}
        headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
        sent = urllib.request.Request("https://127.0.0.1:9/v1/chat/completions", json.dumps(body).encode(), headers)
        answer = json.load(urllib.request.urlopen(sent))["choices"][0]["message"]["content"]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(answer.encode())
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Route).serve_forever()`;
  const app = createApp({ "app.py": source }, { command: ["python3", "app.py", "{port}"], ready: undefined });
  expect((await app.run("record", { script: ["Hello."] })).message).toBeUndefined();
  const { message, trajectory } = await app.run("replay");
  expect(message).toBeUndefined();
  expect(trajectory).toMatchObject({ finalResponse: "Hello.", steps: [{ text: "Hello." }] });
});

test("request gets each turn of a list, with the conversation so far and the run's context", async () => {
  const seen = [];
  const request = (turn) => (seen.push({ ...turn }), chat(turn));
  const app = createApp({ "server.mjs": nodeServer() }, { request });
  const { trajectory } = await app.run("replay", { script: model, prompt: ["one", "two"], input: 7 });
  expect(trajectory.finalResponse).toBe("found two");
  expect(seen).toMatchObject([
    { turn: 0, prompt: "one", input: 7, trial: 0, signal: expect.any(AbortSignal) },
    { turn: 1, prompt: "two", messages: [{ content: "one" }, { content: "found one" }, { content: "two" }] },
  ]);
});

test("a call that follows the server's answer is its case's, and a Node server has that case's clock", async () => {
  const route = `
    response.end(String(Date.now()));
    setTimeout(() => complete([{ role: "user", content: "Give it a title." }]), 60);`;
  const app = createApp({ "server.mjs": nodeServer({ route }) });
  const recorded = await app.run("record", { script: ["A title"], volatile: [/\d{13}/] });
  expect(recorded.steps).toBe(1);
  expect((await app.run("replay")).message).toBeUndefined();
  const events = app.events();
  writeFileSync(app.path, app.text().replaceAll(/"(start|end)": ?"\d{4}/g, '"$1":"2020'));

  const { message, trajectory } = await app.run("replay");
  expect(message).toBeUndefined();
  expect(new Date(Number(trajectory.finalResponse)).getUTCFullYear()).toBe(2020);
  expect(app.events()).toEqual(events);
});

test("a route's error is shown with what the server printed, and the next case gets a fresh server", async () => {
  const route = `
    if (messages[0].content === "throw") throw new Error("no stock");
    if (messages[0].content === "exit") process.exit(7);
    if (messages[0].content !== "hang") response.end("Fine.");`;
  const app = createApp({ "server.mjs": nodeServer({ route }) });
  const run = (prompt, more) => app.run("replay", { script: [], prompt, ...more });
  expect(await run("throw")).toMatchObject({
    failureClass: "harness-crash",
    message: 'The harness "agent" crashed: The server answered 500: Oops\nThe server printed:\nroute failed: no stock',
  });
  expect((await run("exit")).message).toContain("The server exited with code 7.");
  // The second waits for longer than its own timeout.
  const [hung, next] = await Promise.all([run("hang", { timeoutSec: 3 }), run("go", { timeoutSec: 2.5 })]);
  expect([hung.failureClass, next.message]).toEqual(["timeout", undefined]);
  await app.stop();
  expect(app.events()).toEqual(["start", "stop", "start", "start", "stop", "start", "stop"]);
});

test.each([
  [{ command: ["no-such-server"] }, "", 'The server `no-such-server` cannot start: "no-such-server" is not on PATH'],
  [{ cwd: "nowhere" }, "", "nowhere, which is not a folder."],
  [{}, 'throw "no database";', /ended before it was ready.\nThe server exited with code 1.[^]*no database/],
  [{ readyTimeoutSec: 0.3 }, "await new Promise(() => setInterval(Object, 99));", /0.3 s: nothing listens on port/],
  [{ ready: "/up", readyTimeoutSec: 3 }, "", "within 3 s: /up answers 404. Correct ready, or raise readyTimeoutSec."],
])("a server that does not start says why, and is tried once: %j %s", async (options, start, reason) => {
  const app = createApp({ "server.mjs": nodeServer({ start }) }, options);
  for (const _ of [1, 2]) {
    const { status, message } = await app.run("replay", { script: [] });
    expect(status).toBe("errored");
    expect(message).toMatch(reason);
  }
  expect(app.events().filter((event) => event === "start").length).toBeLessThan(2);
});

test("a fixed port is not shared with another server, and no proxy is asked for it", async () => {
  const other = await startServer((_request, response) => response.end("Not the app"));
  const port = Number(new URL(other.url).port);
  const app = createApp({ "server.mjs": nodeServer() }, { port });
  expect((await app.run("replay", { script: model })).message).toContain(`Port ${port} is in use.`);
  other.stop();
  await app.stop();
  vi.stubEnv("HTTP_PROXY", "http://127.0.0.1:9");
  const { trajectory } = await app.run("replay", { script: model }).finally(() => vi.unstubAllEnvs());
  expect(trajectory.finalResponse).toBe("found Go");
});

test("the options are checked", () => {
  expect(() => serverHarness({ command: "npm start", ready: "health" })).toThrow(/command[^]*ready[^]*request/);
});
