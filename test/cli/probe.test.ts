import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startServer } from "../support/server.ts";

const AGENT = `
  import { appendFileSync } from "node:fs";

  export async function agent(prompt) {
    const messages = [{ role: "system", content: process.env.SYSTEM ?? "Be kind." }, { role: "user", content: prompt }];
    for (;;) {
      const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
        method: "POST",
        headers: { "content-type": "application/json", authorization: "Bearer " + process.env.OPENAI_API_KEY },
        body: JSON.stringify({ model: "house-model", messages, user: String(Math.random()) }),
      });
      const { message } = (await response.json()).choices[0];
      if (!message.tool_calls) return message.content;
      const [{ id, function: { name } }] = message.tool_calls;
      appendFileSync(new URL("tools.log", import.meta.url), name + "\\n");
      messages.push(message, { role: "tool", tool_call_id: id, content: prompt === process.env.BROKEN ? "lost" : "ok" });
    }
  }`;

const CASES = `
  import { benchCase, commandHarness } from "vitest-retread";
  import { agent } from "./agent.mjs";

  const harness = { name: "agent", run: ({ prompt }) => agent(prompt) };
  for (let n = 0; n < 7; n++) benchCase("case-" + n, { harness, prompt: "case-" + n, dropFields: ["user"] });
  const program = commandHarness({
    name: "program",
    command: [process.execPath, import.meta.dirname + "/program.mjs"],
    env: { SYSTEM: process.env.SYSTEM ?? "Be kind." },
  });
  benchCase("program", { harness: program, prompt: "program", dropFields: ["user"] });`;

const KEY = "made-up-key-0123456789";

/** Eight recorded cases of two calls, of 100 tokens each. The scripted model refunds when it is told to, or is `eager`. */
async function recordedSuite() {
  const provider = { seen: [], isDown: false, atOnce: 0, mostAtOnce: 0 };
  const server = await startServer(async ({ body, headers }, response) => {
    const request = JSON.parse(body);
    const { model, messages } = request;
    const wording = provider.seen.push({ ...request, key: headers.authorization });
    provider.mostAtOnce = Math.max(provider.mostAtOnce, ++provider.atOnce);
    await provider.hold?.();
    provider.atOnce--;
    response.setHeader("content-type", "application/json");
    if (provider.isDown) return response.writeHead(403).end('{"error":{"message":"No access."}}');
    const refunds = messages[0].content === "Refund." || model === "eager";
    const tool_calls = [
      { id: "1", type: "function", function: { name: refunds ? "refund" : "look", arguments: "{}" } },
    ];
    const message =
      messages.length === 2 || (refunds && !JSON.stringify(messages).includes("refund"))
        ? { tool_calls }
        : { content: `Done ${wording}.` };
    const choices = [{ message: { role: "assistant", ...message }, finish_reason: "stop" }];
    response.end(JSON.stringify({ model, choices, usage: { prompt_tokens: 90, completion_tokens: 10 } }));
  });
  const project = createProject({
    "agent.mjs": AGENT,
    "program.mjs": 'import { agent } from "./agent.mjs"; console.log(await agent("program"));',
    "a.bench-case.ts": CASES,
  });
  async function retread(args, env = {}) {
    provider.seen.length = 0;
    const result = await project.retread(args, { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: KEY, ...env });
    return { ...result, json: args.includes("--json") && JSON.parse(result.stdout || JSON.stringify(result.output)) };
  }
  const recorded = await retread(["record"]);
  expect(recorded.exitCode, recorded.output).toBe(0);
  const files = () =>
    ["cassettes", "__baselines__", ".retread/journal"]
      .flatMap((folder) => readdirSync(project.path(folder)).map((name) => `${folder}/${name}`))
      .concat(".retread/report.json")
      .map(project.read);
  return { ...project, provider, retread, files };
}

test("probe finds an edit, in the process and through the gateway, and changes nothing", async () => {
  const { provider, retread, files, read } = await recordedSuite();
  const before = files();

  // No reply comes until the calls of several cases are under way.
  let release;
  const released = new Promise((resolve) => (release = resolve));
  provider.hold = () => (provider.atOnce >= 6 ? release() : released);
  const { exitCode, stdout } = await retread(["probe", "--max-concurrency", "6"], { SYSTEM: "Refund." });
  expect([exitCode, provider.mostAtOnce]).toEqual([0, 6]);
  expect(stdout).toMatch(/^Changed: /);
  expect(stdout).toMatch(/ {2}program, step \d\n {4}- (?:look\(\{\}\)|answers)\n {4}\+ refund\(\{\}\)/);
  expect(stdout).toContain("npx retread heal --stale --id case-0 --id case-1");
  expect(stdout).toContain("Spent: 32 calls, 3,200 tokens, cost unknown (no price is known for house-model");
  expect(provider.seen.filter(({ messages }) => messages[0].content === "Be kind.")).toHaveLength(16);
  expect(provider.seen.filter(({ key, user }) => key === `Bearer ${KEY}` && user)).toHaveLength(32);
  expect(read("tools.log")).not.toContain("refund");

  const harmless = await retread(["probe", "--json"], { SYSTEM: "Be nice." });
  expect(harmless.json).toMatchObject({
    verdict: "within noise",
    changed: { value: 0 },
    noise: { value: 0 },
    tokensSpent: 1600,
  });

  const other = await retread(["probe", "--json", "--model", "eager", "--steps", "16"]);
  expect(other.json).toMatchObject({ verdict: "changed", changed: { value: 1, cases: 8 }, noise: { value: 0 } });
  expect(files()).toEqual(before);
});

test("probe is inconclusive after a used-up budget or failed calls", async () => {
  const { provider, retread } = await recordedSuite();
  const stopped = await retread(["probe", "--json", "--max-tokens", "1300", "--max-concurrency", "1"], {
    SYSTEM: "Be nice.",
  });
  expect([stopped.exitCode, provider.seen.length]).toEqual([3, 13]);
  expect(stopped.json).toMatchObject({
    verdict: "inconclusive",
    tokensSpent: 1300,
    doubts: [expect.stringContaining("budget is used up")],
  });

  provider.isDown = true;
  const failed = await retread(["probe"], { SYSTEM: "Be nice." });
  expect(failed.exitCode).toBe(3);
  expect(failed.stdout).toMatch(/^Inconclusive: .*\n8 steps could not be asked in full. .*No access/);
});

test("heal foretells its cost, takes a sample, and takes accepted recordings only with --stale", async () => {
  const { provider, retread, files, report } = await recordedSuite();
  const before = files();
  const late = await retread(["heal", "--dry-run"], { BROKEN: "case-3" });
  expect(late.stdout).toBe(
    "heal would record 1 case (case-3).\nGoing by the old recordings, that takes about 1 call, 100 tokens, " +
      "cost unknown (no price is known for house-model: add one to `prices`).",
  );
  expect([provider.seen, files()]).toEqual([[], before]);

  const env = { SYSTEM: "Be nice." };
  const sampled = await retread(["heal", "--sample", "3"], env);
  expect([sampled.exitCode, provider.seen.length]).toEqual([0, 6]);
  expect(report().summary).toMatchObject({ passed: 3, failed: 0, regressions: 0, passRate: { value: 1 } });

  expect((await retread(["accept"], env)).exitCode).toBe(0);
  const { json } = await retread(["heal", "--dry-run", "--stale", "--json"], env);
  expect(json).toMatchObject({ calls: 10, tokens: 1000, unpriced: ["house-model"] });
  expect(json).not.toHaveProperty("costUsd");
  expect([(await retread(["heal", "--stale"], env)).exitCode, provider.seen.length]).toEqual([0, 10]);
});
