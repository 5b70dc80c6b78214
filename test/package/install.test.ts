import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, inject, test } from "vitest";
import { config, repo, tempFolder } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";

const agent = `
  import { writeFileSync } from "node:fs";
  import OpenAI from "openai";

  const client = new OpenAI();
  export async function myAgent(prompt, cwd) {
    const messages = [{ role: "user", content: prompt }];
    for (;;) {
      const { message } = (await client.chat.completions.create({ model: "scripted", messages })).choices[0];
      if (!message.tool_calls) return message.content;
      messages.push(message);
      for (const { id, function: call } of message.tool_calls) {
        writeFileSync(cwd + "/" + JSON.parse(call.arguments).path, "hello");
        messages.push({ role: "tool", tool_call_id: id, content: "written" });
      }
    }
  }`;
const benchCase = `
  import { expect } from "vitest";
  import { benchCase, defineHarness, verify } from "vitest-retread";
  import { myAgent } from "./agent.js";

  const harness = defineHarness({ name: "writer", run: ({ prompt, workspace }) => myAgent(prompt, workspace) });
  benchCase("greet", { harness, prompt: "Write a greeting" }, async ({ trajectory }) => {
    expect(trajectory).toCallTool("write_file", { path: "hello.txt" });
    await verify.compiled(trajectory, { command: ["cat", "hello.txt"], stdout: "hello" });
  });`;

const withHandlers = `
  import { http, HttpResponse, passthrough } from "msw";
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";

  const url = "http://127.0.0.1:9/stock";
  const handlers = [
    http.get(url + "/other", () => passthrough()),
    http.get(url, () => HttpResponse.text("first"), { once: true }),
    http.get(url, () => HttpResponse.text("later")),
  ];
  const run = async () => (await (await fetch(url)).text()) + " " + (await (await fetch(url)).text());
  benchCase("stock", { harness: defineHarness({ name: "shop", run }), handlers, trials: 2 }, ({ trajectory }) =>
    expect(trajectory.finalResponse).toBe("first later"));`;

const withOwnServer = `
  import { http, HttpResponse } from "msw";
  import { setupServer } from "msw/node";
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";

  const { SHOP } = process.env;
  setupServer(http.get(SHOP + "/mine", () => HttpResponse.text("mine"))).listen();
  const run = async () => (await (await fetch(SHOP + "/mine")).text()) + " " + (await (await fetch(SHOP)).text());
  benchCase("own", { harness: defineHarness({ name: "shop", run }) }, ({ trajectory }) =>
    expect(trajectory.finalResponse).toBe("mine real"));`;

/** Both start from what is committed, and leave the checkout's own `dist` alone. */
const sources = {
  async "a packed tarball"(folder) {
    await execa("git", ["clone", "--quiet", repo, "clone"], { cwd: folder });
    await execa("npm", ["ci", "--ignore-scripts"], { cwd: join(folder, "clone") });
    await execa("npm", ["pack", "--pack-destination", folder], { cwd: join(folder, "clone") });
    return join(folder, `vitest-retread-${JSON.parse(readFileSync(join(repo, "package.json"), "utf8")).version}.tgz`);
  },
  "a git URL": () => `git+file://${repo}`,
};

test.for(Object.keys(sources))("from %s: record, replay, break, re-record, accept", async (source) => {
  const folder = tempFolder();
  const cwd = join(folder, "project");
  mkdirSync(cwd);
  const files = {
    "package.json": '{ "type": "module" }',
    "vitest.config.ts": config(),
    "agent.js": agent,
    "greet.bench-case.ts": benchCase,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  await execa("npm", ["install", "--save-dev", "vitest@4.1", "openai@6", await sources[source](folder)], { cwd });

  const provider = await startProvider(({ turns }) =>
    turns.length === 1
      ? { toolCalls: [{ name: "write_file", args: { path: "hello.txt" } }] }
      : `It was ${turns.at(-1).result}.`,
  );
  const npx = (args, env = {}) =>
    execa("npx", args, {
      cwd,
      env: { PATH: process.env.PATH, HOME: folder, NO_COLOR: "1", ...env },
      extendEnv: false,
      reject: false,
      all: true,
    });
  async function expectRun(exitCode, said, { args = [], env = {} } = {}) {
    const result = await npx(["vitest", "run", "--project", "agent-evals", ...args], env);
    expect(result.all).toContain(said);
    expect(result.exitCode, result.all).toBe(exitCode);
  }
  const recording = { env: { RETREAD_MODE: "record", OPENAI_API_KEY: "dummy", ...provider.env } };

  await expectRun(2, "cassettes/greet.json is missing");
  await expectRun(0, "1 passed", recording);
  await expectRun(0, "1 passed");
  writeFileSync(join(cwd, "agent.js"), agent.replace('"written"', '"saved"'));
  await expectRun(1, "Divergence at step 2");
  await expectRun(0, "written to the baseline", recording);
  writeFileSync(join(cwd, "agent.js"), agent.replace('"written"', '"saved"').replace('"hello"', '"hello!"'));
  await expectRun(1, "differs from its baseline");
  await expectRun(0, "1 passed", { args: ["-u"] });
  await expectRun(0, "1 passed", { env: { CI: "1" } });
  expect(provider.requests).toHaveLength(4);
  expect((await npx(["retread", "inspect", "cassettes/greet.json"])).all).toContain("It was saved.");
});

test("handlers and servers work under npm and pnpm: from the package's own msw, and from the project's msw 2 or 3", async () => {
  const folder = tempFolder();
  const tarball = inject("tarball");
  await execa("npm", ["install", "--prefix", "tools", "pnpm@10"], { cwd: folder });
  const pnpm = join(folder, "tools/node_modules/.bin/pnpm");
  // msw 3 and Vitest 5 need Node 22.
  const [vitest, msw] = Number.parseInt(process.versions.node) >= 22 ? ["vitest@5", "msw@3"] : ["vitest@4.1", "msw@2"];
  const registry = (await execa("npm", ["config", "get", "registry"])).stdout;
  const shop = await startServer((_request, response) => response.end("real"));
  const managers = { npm: ["npm", "install"], pnpm: [pnpm, "add", "--registry", registry] };

  for (const [name, [manager, ...add]] of Object.entries(managers)) {
    const cwd = join(folder, name);
    mkdirSync(cwd);
    const files = {
      "package.json": '{ "type": "module" }',
      "vitest.config.ts": config(),
      "a.bench-case.ts": withHandlers,
      "b.bench-case.ts": withOwnServer,
    };
    for (const [file, content] of Object.entries(files)) writeFileSync(join(cwd, file), content);
    for (const packages of [[vitest, tarball], [msw]]) {
      await execa(manager, [...add, "--save-dev", ...packages], { cwd });
      const args = ["node_modules/vitest/vitest.mjs", "run", "--project", "agent-evals"];
      const env = { PATH: process.env.PATH, HOME: folder, NO_COLOR: "1", RETREAD_MODE: "record", SHOP: shop.url };
      const { exitCode, all } = await execa(process.execPath, args, {
        cwd,
        env,
        extendEnv: false,
        reject: false,
        all: true,
      });
      expect(exitCode, `${name}, ${packages[0]}:\n${all}`).toBe(0);
    }
  }
});
