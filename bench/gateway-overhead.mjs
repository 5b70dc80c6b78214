// What a replay adds to a program's own run time. Each round runs the program bare, against a server that answers
// from memory, and then as a whole replayed trial: workspace, cassette, gateway, matching and clean-up.
// The program is a stand-in with a CLI's traffic, or with --pi the real Pi (Node 24, after `npm run test:harnesses`).
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bin } from "../test/agent-clis/clis.mjs";
import { internals } from "./support/internals.mjs";

const { baseEnvironment, commandHarness, findProtocol, runTrial, pi, settingsOf } = internals;

const LIMIT_MS = 50;
const ROUNDS = 31;
const CALLS = 10;
const real = process.argv.includes("--pi");
if (real) (await import("../test/agent-clis/isolate.ts")).isolate();

const STAND_IN = `
  const { request } = require("node:http");
  const { text } = require("node:stream/consumers");
  const headers = { authorization: "Bearer " + process.env.OPENAI_API_KEY, "content-type": "application/json" };
  const messages = [{ role: "system", content: "Follow the rules of this project. ".repeat(1000) + process.cwd() }];
  (async () => {
    for (let call = 0; call < ${CALLS}; call++) {
      messages.push({ role: "user", content: (call + ": a line that a tool printed\\n").repeat(70) });
      const body = JSON.stringify({ model: "gpt-5.5", stream: true, messages });
      const url = process.env.OPENAI_BASE_URL + "/chat/completions";
      await text(await new Promise((answered) => request(url, { method: "POST", headers }, answered).end(body)));
    }
  })();`;

const script = Array.from({ length: CALLS }, (_, call) => ({
  text: "I will look at the next file now. ".repeat(6),
  toolCalls: real && call < CALLS - 1 ? [{ id: `c${call}`, name: "bash", args: { command: `seq ${call} 500` } }] : [],
}));

const root = mkdtempSync(join(tmpdir(), "retread-bench-"));
const url = new URL("http://127.0.0.1/v1/chat/completions");
const protocol = findProtocol("POST", url.pathname);
const head = protocol.readRequest(url, { model: "gpt-5.5", stream: true, messages: [] });
const streams = script.map((reply) =>
  protocol.writeReply(
    {
      id: "r",
      model: head.model,
      reasoning: "",
      finishReason: reply.toolCalls.length > 0 ? "tool_calls" : "stop",
      ...reply,
    },
    head,
    url,
  ),
);
let served = 0;
const server = createServer((request, response) => {
  const { contentType, frames } = streams[served++ % CALLS];
  request.resume().on("end", () => response.writeHead(200, { "content-type": contentType }).end(frames.join("")));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;

const standIn = [process.execPath, "-e", STAND_IN];
const piCommand = [bin("pi"), "--mode", "json", "--print", "--provider", "bare", "--model", "gpt-5.5", "Go."];

async function bare() {
  const home = mkdtempSync(join(root, "home-"));
  const provider = { baseUrl, api: "openai-completions", apiKey: "dummy", models: [{ id: "gpt-5.5" }] };
  mkdirSync(join(home, ".pi/agent"), { recursive: true });
  writeFileSync(join(home, ".pi/agent/models.json"), JSON.stringify({ providers: { bare: provider } }));
  const env = { ...baseEnvironment(home, home), OPENAI_BASE_URL: baseUrl, PI_OFFLINE: "1" };
  const [file, ...args] = real ? piCommand : standIn;
  const before = served;
  const start = performance.now();
  const [exitCode] = await once(spawn(file, args, { cwd: home, env, stdio: "ignore" }), "exit");
  if (exitCode !== 0 || served !== before + CALLS) throw new Error("The bare run failed.");
  return performance.now() - start;
}

const harness = real
  ? pi({ bin: bin("pi"), baseURL: baseUrl })
  : commandHarness({ command: standIn, providers: { openai: { baseURL: baseUrl } } });

async function trial(mode) {
  const settings = { ...settingsOf(root), mode };
  const options = { harness, prompt: "Go.", script: mode === "record" ? script : undefined };
  const start = performance.now();
  const spec = { id: "a", file: join(root, "a.bench-case.ts"), trial: 0, options, settings, command: "" };
  const { result } = await runTrial(spec, { run() {} });
  if (result.status !== "passed" || result.steps !== CALLS) throw new Error(`The ${mode} failed: ${result.message}`);
  return performance.now() - start;
}

await trial("record");
const rounds = [];
for (let round = 0; round < ROUNDS; round++) rounds.push([await bare(), await trial("replay")]);
server.close();
rmSync(root, { recursive: true });

const median = (pick) => rounds.map(pick).sort((a, b) => a - b)[ROUNDS >> 1];
const added = median(([alone, replayed]) => replayed - alone);
console.log(
  `${real ? "Pi" : "A stand-in program"}, ${CALLS} model calls, medians of ${ROUNDS} rounds: ` +
    `bare ${median(([alone]) => alone).toFixed(0)} ms, replayed ${median(([, replayed]) => replayed).toFixed(0)} ms, ` +
    `added ${added.toFixed(0)} ms (limit ${LIMIT_MS})`,
);
if (added > LIMIT_MS) process.exitCode = 1;
