import { readdirSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { config, createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { slowTest } from "./slow-test.ts";

const RECORD = { RETREAD_MODE: "record" };
const INDEX_TOKENS = 1000;
const SHARED = `
  import { benchCase, defineHarness, recordedSetup } from "vitest-retread";
  const { WORLD = "http://127.0.0.1:9", OPENAI_BASE_URL = WORLD + "/v1" } = process.env;
  const send = async (url, body) => {
    const reply = await fetch(url, { method: "POST", body: JSON.stringify(body) });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  };
  export const index = recordedSetup("index", async () => {
    const input = ["returns", "shipping" + (process.env.EDITED ?? "")];
    const { data } = await send(WORLD + "/embeddings", { model: "text-embedding-3-small", input });
    return data.map(({ embedding }) => embedding[0]);
  });
  export async function ask(content) {
    const body = { model: "m", messages: [{ role: "user", content }] };
    return (await send(OPENAI_BASE_URL + "/chat/completions", body)).choices[0].message.content;
  }
  export const define = (id, run) => benchCase.concurrent(id, { harness: defineHarness({ name: "agent", run }) });`;

/** An embedder whose vectors differ each time, a login, and a shop that knows only the tokens that were issued. */
async function startWorld() {
  const tokens = [];
  const server = await startServer(({ url, body }, response) => {
    const send = (value) => response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (url === "/login") return send({ access_token: tokens[tokens.push(`k9X${crypto.randomUUID()}`) - 1] });
    if (url === "/orders") return send({ isKnown: tokens.includes(JSON.parse(body).visitor) });
    const data = JSON.parse(body).input.map((_, index) => ({ index, embedding: [server.requests.length + index] }));
    send({ data, model: "text-embedding-3-small", usage: { prompt_tokens: INDEX_TOKENS, total_tokens: INDEX_TOKENS } });
  });
  const provider = await startProvider(() => "Done.");
  return { ...server, tokens, provider, env: { ...provider.env, WORLD: server.url } };
}

const indexed = () =>
  createProject({
    "shared.ts": SHARED,
    "a.bench-case.ts": `
      import { ask, define, index } from "./shared.ts";
      for (const id of ["a1", "a2"]) define(id, async () => ask(id + (await index().catch(() => "no index"))));`,
    "b.bench-case.ts": `
      import { ask, define, index } from "./shared.ts";
      const vectors = await index();
      define("b", () => ask("b" + vectors));`,
  });
const ofCases = (project, key) => project.report().cases.reduce((sum, { trials }) => sum + trials[0][key], 0);

test("an index is bought once for two workers, and kept until a whole run or a change records it again", async () => {
  const world = await startWorld();
  const project = indexed();
  const run = async (args, env, exitCode = 0) => {
    const result = await project.vitest(args, env);
    expect(result.exitCode, result.output).toBe(exitCode);
    return project.report().summary;
  };
  const recorded = await run(["--maxWorkers=2"], { ...world.env, ...RECORD });
  expect(world.requests).toHaveLength(1);
  expect(recorded.tokensSpent).toBe(ofCases(project, "tokensSpent") + INDEX_TOKENS);
  expect(recorded.tokensSaved).toBe(0);
  expect(readdirSync(project.path("cassettes"))).toEqual(["a1.json", "a2.json", "b.json", "index.setup.json"]);
  expect(project.read("cassettes/a1.json")).not.toContain("embedding");

  await run(["a.bench", "-t", "a2"], { ...world.env, ...RECORD });
  expect(world.requests).toHaveLength(1);
  expect((await run([], { CI: "1" })).tokensSaved).toBe(ofCases(project, "tokensSaved") + INDEX_TOKENS);

  // The harness of a1 catches the error.
  await run(["a.bench", "-t", "a1"], { CI: "1", EDITED: "!" }, 1);
  expect(project.report().cases[0].message).toMatch(/^The set-up "index" failed[^]*shipping![^]*RETREAD_MODE=heal/);
  await run(["b.bench"], { ...world.env, EDITED: "!", RETREAD_MODE: "heal" });
  expect(world.requests).toHaveLength(2);

  const cassette = project.read("cassettes/index.setup.json");
  await run(["--maxWorkers=1"], { ...world.env, RETREAD_MODE: "live" });
  expect(world.requests).toHaveLength(3);
  expect(project.read("cassettes/index.setup.json")).toBe(cassette);

  project.write("cassettes/old.setup.json", cassette.replace('"index"', '"old"'));
  project.write("b.bench-case.ts", 'import { define } from "./shared.ts"; define("b", () => "");');
  expect(JSON.parse((await project.retread(["prune", "--json"])).stdout).orphans).toEqual(["cassettes/old.setup.json"]);
});

slowTest("in watch mode, saving a set-up's cassette reruns the cases that used it", async () => {
  const project = createProject({
    "shared.ts": SHARED,
    "a.bench-case.ts": `
      import { recordedSetup } from "vitest-retread";
      import { ask, define } from "./shared.ts";
      const greeting = recordedSetup("greeting", () => ask("Hello"), { script: ["Hi"] });
      define("a", greeting);`,
  });
  expect((await project.vitest([], RECORD)).exitCode).toBe(0);
  const watching = project.spawn(project.vitestBin, ["watch", "--project", "agent-evals"]);
  onTestFinished(async () => {
    watching.kill();
    await watching;
  });
  let output = "";
  watching.all.on("data", (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 60_000 }).toContain("Waiting for file changes");
  project.edit("cassettes/greeting.setup.json", "Hello", "Goodbye");
  await expect.poll(() => output, { timeout: 60_000 }).toContain('The set-up "greeting" failed');
});

test("a set-up counts against the budget", async () => {
  const world = await startWorld();
  const project = indexed();
  project.write("vitest.config.ts", config("{ maxTokens: 500 }"));
  const { exitCode, output } = await project.vitest(["a.bench"], { ...world.env, ...RECORD });
  expect(exitCode).not.toBe(0);
  expect(output).toContain("maxTokens");
  expect(world.provider.requests).toEqual([]);
});

slowTest("a login from a hook is real in each file of a paid run, and is in no file", async () => {
  const world = await startWorld();
  const caseFile = (id) => `
    import { beforeAll } from "vitest";
    import { ask, define, login, post } from "./shared.ts";
    let visitor;
    beforeAll(async () => void (visitor = await login()));
    define("${id}", async () => {
      if (!(await post("/orders", { visitor })).isKnown) throw new Error("Not logged in");
      return ask("${id}");
    });`;
  const project = createProject({
    "shared.ts": `${SHARED}
      export const post = async (path, body) =>
        (await fetch("${world.url}" + path, { method: "POST", body: JSON.stringify(body) })).json();
      export const login = recordedSetup("login", async () => (await post("/login", { password: process.env.SHOP_PASSWORD })).access_token);`,
    "a.bench-case.ts": caseFile("a"),
    "b.bench-case.ts": caseFile("b"),
  });
  const SHOP_PASSWORD = "made-up-7Hq2Lm9x";
  for (const args of [[], ["b.bench"]]) {
    const { exitCode, output } = await project.vitest(args, { ...world.env, ...RECORD, SHOP_PASSWORD });
    expect(exitCode, output).toBe(0);
  }
  const files = readdirSync(project.root, { recursive: true }).filter((path) =>
    /^(cassettes|\.retread).*\.\w+$/.test(path),
  );
  for (const secret of [SHOP_PASSWORD, ...world.tokens])
    expect(files.filter((path) => project.read(path).includes(secret))).toEqual([]);

  world.stop();
  const { exitCode, output } = await project.vitest([], { CI: "1" });
  expect(exitCode, output).toBe(0);
});

slowTest("cases share an MCP connection over HTTP and one over standard input, and each replays alone", async () => {
  const shop = await startServer((_request, response) => response.end(`${shop.requests.length} left`));
  const sessions = new Map();
  const remote = await startServer(async ({ headers, body }, response) => {
    let transport = sessions.get(headers["mcp-session-id"]);
    if (!transport) {
      const onsessioninitialized = (id) => void sessions.set(id, transport);
      transport = new StreamableHTTPServerTransport({
        sessionIdGenerator: () => crypto.randomUUID(),
        onsessioninitialized,
      });
      const server = new McpServer({ name: "shop", version: "1" });
      server.registerTool("stock", {}, () => ({ content: [{ type: "text", text: `${remote.requests.length} left` }] }));
      await server.connect(transport);
    }
    await transport.handleRequest(response.req, response, body.length > 0 ? JSON.parse(body) : undefined);
  });
  const caseFile = (name) => `
    import { expect } from "vitest";
    import { benchCase, defineHarness } from "vitest-retread";
    import { clients } from "./mcp.ts";
    async function run() {
      const texts = [];
      for (const client of await clients()) texts.push((await client.callTool({ name: "stock" })).content[0].text);
      return texts.join();
    }
    for (const id of ["${name}1", "${name}2"]) benchCase(id, { harness: defineHarness({ name: "agent", run }), timeoutSec: 30 },
      ({ trajectory }) => expect(trajectory.finalResponse).toMatch(/^\\d+ left,\\d+ left$/));`;
  const project = createProject({
    "stdio.mjs": `
      import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
      import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
      const stock = async () => (await fetch("${shop.url}")).text();
      const server = new McpServer({ name: "shop", version: "1" });
      server.registerTool("stock", {}, async () => ({ content: [{ type: "text", text: await stock() }] }));
      await server.connect(new StdioServerTransport());`,
    "mcp.ts": `
      import { Client } from "@modelcontextprotocol/sdk/client/index.js";
      import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
      import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
      import { recordedSetup } from "vitest-retread";
      async function connect(transport) {
        const client = new Client({ name: "agent", version: "1" });
        return client.connect(transport).then(() => client);
      }
      export const clients = recordedSetup("mcp", async () => [
        await connect(new StdioClientTransport({ command: process.execPath, args: ["stdio.mjs"] })),
        await connect(new StreamableHTTPClientTransport(new URL("${remote.url}/mcp"))),
      ]);`,
    "a.bench-case.ts": caseFile("a"),
    "b.bench-case.ts": caseFile("b"),
  });
  const recording = await project.vitest([], RECORD);
  expect(recording.exitCode, recording.output).toBe(0);
  for (const server of [shop, remote]) server.stop();
  const { exitCode, output } = await project.vitest(["-t", "2$"], { CI: "1" });
  expect(exitCode, output).toBe(0);
});

test("a set-up that has no cassette says so, also when a hook catches the error", async () => {
  const project = createProject({
    "shared.ts": SHARED,
    "a.bench-case.ts": `
      import { beforeAll } from "vitest";
      import { define, index } from "./shared.ts";
      beforeAll(() => index().then(() => {}, () => {}));
      define("a", () => "Done.");`,
  });
  const { exitCode, output } = await project.vitest();
  expect(exitCode).toBe(2);
  expect(output).toContain('The set-up "index" failed. It has no cassette: cassettes/index.setup.json is missing.');
});

test("a set-up that times out names its own option", async () => {
  const project = createProject({
    "a.bench-case.ts": `
      import { benchCase, recordedSetup } from "vitest-retread";
      const run = recordedSetup("slow", () => new Promise(() => {}), { timeoutSec: 0.05 });
      benchCase("a", { harness: { name: "agent", run } });`,
  });
  expect((await project.vitest()).output).toContain(
    "within 0.05 s. If it needs longer, raise the set-up's timeoutSec.",
  );
});
