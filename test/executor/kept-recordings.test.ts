import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { createSpending } from "../../src/results/spending.ts";
import { verify } from "../../src/verify/index.ts";
import { ask, post, startModel } from "../support/billed.ts";
import { tempFolder } from "../support/project.ts";
import { startServer } from "../support/server.ts";
import { createCase } from "../support/trial.ts";

vi.mock("../../src/cassette/limits.ts", async (original) => ({ ...(await original()), CASSETTE_BYTES: 2 ** 20 }));

const budget = (maxTokens) => createSpending({ ledger: join(tempFolder(), "ledger"), prices: {}, maxTokens });
const RESUME = { resume: true, isUnchanged: true };
const STEPS = [0, 1, 2, 3, 4];
const stepsOf = ({ asked }) => asked.map((prompt) => Number.parseInt(prompt)).sort((a, b) => a - b);

test.each([
  [
    "the time",
    (model) => async () => {
      for (const step of STEPS) await ask(model, `${step} at ${new Date().toISOString()}`);
    },
  ],
  [
    "a fresh id",
    (model) => async () => {
      const id = randomUUID();
      for (const step of STEPS) await ask(model, `${step} in session ${id}`);
    },
  ],
  ["a fan-out", (model) => () => Promise.all(STEPS.map((step) => ask(model, `${step} at ${Date.now()}`)))],
  [
    "a replayed tool",
    (model) =>
      ({ tool }) =>
        tool(
          "research",
          async () => {
            for (const step of STEPS) await ask(model, String(step));
            return "found";
          },
          { replay: true },
        )(),
  ],
])("a budget stops a run with %s, which goes on and pays for each call once", async (_, agentOf) => {
  const model = await startModel();
  const { run, root } = createCase();
  let result = await run("record", agentOf(model), { spending: budget(1000) });
  expect(result.notes).toContainEqual(expect.stringContaining("kept in .retread/kept/case.json"));
  for (let round = 0; round < 4 && result.status !== "passed"; round++) {
    await sleep(30);
    result = await run("record", agentOf(model), { spending: budget(2000), ...RESUME });
  }
  expect([result.message, stepsOf(model)]).toEqual([undefined, STEPS]);
  expect(await run("replay", agentOf(model))).toMatchObject({ status: "passed", tokensSaved: 5000 });
  expect(existsSync(join(root, ".retread/kept/case.json"))).toBe(false);
});

test.each(["crash", "timeout", "outage", "tool's outage"])(
  "heal goes on after a %s, and repeats no effect",
  async (stop) => {
    let isBroken = true;
    const model = await startModel((prompt, response) =>
      isBroken && stop === "outage" && prompt === "2" ? void response.writeHead(503).end() : "done",
    );
    const shop = await startServer(({ url }, response) => {
      response.writeHead(isBroken && stop === "tool's outage" && url === "/2" ? 503 : 200).end("ok");
    });
    const agent = async ({ signal }) => {
      for (const step of STEPS) {
        await post(`${shop.url}/${step}`, {});
        if (isBroken && step === 2 && stop === "crash") throw new Error("Broken");
        if (isBroken && step === 2 && stop === "timeout") await sleep(60_000, undefined, { signal });
        await ask(model, String(step));
      }
    };
    const { run } = createCase();
    expect((await run("record", agent, { timeoutSec: 2 })).status).not.toBe("passed");
    isBroken = false;
    model.asked.length = shop.requests.length = 0;
    expect(await run("heal", agent)).toMatchObject({ status: "passed", tokensSpent: 3000, tokensSaved: 2000 });
    expect(model.asked).toEqual(["2", "3", "4"]);
    expect(shop.requests.map(({ url }) => url)).toEqual(stop === "tool's outage" ? ["/2", "/3", "/4"] : ["/3", "/4"]);
    expect((await run("replay", agent)).status).toBe("passed");
  },
);

test("a stopped recording takes nothing away from the cassette, and a changed id is asked again", async () => {
  const model = await startModel();
  const agentOf = (prompts) => async () => {
    for (const prompt of prompts) await ask(model, prompt);
  };
  const [first, second] = [randomUUID(), randomUUID()].map((id) => `order ${id}`);
  const { run } = createCase();
  await run("record", agentOf(["a", first, "z"]));
  model.asked.length = 0;
  const changed = agentOf(["b", "c", second, "z"]);
  await run("record", changed, { spending: budget(1000) });
  await run("heal", changed, { spending: budget(1000), isUnchanged: true });
  expect((await run("heal", changed, { isUnchanged: true })).status).toBe("passed");
  expect(model.asked).toEqual(["b", "c", second]);
});

test("a budget that stops the judge leaves the cassette alone, and only the judge is paid for later", async () => {
  const model = await startModel();
  const { run, text } = createCase();
  const [agent, check] = ["task", "Right?"].map((prompt) => () => ask(model, prompt));
  await run("record", agent, { check });
  const before = text();
  expect((await run("record", agent, { check, spending: budget(1000) })).status).toBe("errored");
  expect(text()).toBe(before);
  expect(await run("record", agent, { check, ...RESUME })).toMatchObject({ status: "passed", tokensSpent: 1000 });
});

test("a replaced cassette is kept aside, and a run with no calls replaces none", async () => {
  const model = await startModel();
  const { run, root, text } = createCase();
  await run("record", () => ask(model, "a"));
  const before = text();
  expect((await run("record", () => "Not configured")).notes).toEqual([expect.stringContaining("is unchanged")]);
  expect(text()).toBe(before);
  const { notes } = await run("record", () => ask(model, "b"));
  const [, path] = /is kept in (\S+)\.$/.exec(notes.at(-1));
  await run("record", () => ask(model, "c"));
  expect(readFileSync(join(root, path), "utf8")).toBe(before);
});

test.each([
  ["heal", "live"],
  ["heal", "mock"],
  ["record", "live"],
  ["record", "mock"],
])("%s with RETREAD_HTTP=%s keeps the HTTP that it did not record again", async (mode, http) => {
  const model = await startModel();
  const shop = await startServer(({ url }, response) => response.end(`stock of ${url}`));
  const agentOf = (paths, suffix) => async () => {
    await ask(model, "start");
    for (const path of paths) await ask(model, (await post(shop.url + path, {})) + suffix);
  };
  const { run, text } = createCase();
  await run("record", agentOf(["/tea", "/jam"], ""));
  expect((await run(mode, agentOf(["/tea"], "!"), { settings: { http } })).message).toBeUndefined();
  shop.stop();
  expect((await run("replay", agentOf(["/tea"], "!"))).message).toBeUndefined();
  expect(text()).toContain("stock of /jam");
  expect((await run("live", agentOf(["/jam"], "?"), { settings: { http: "mock" } })).message).toBeUndefined();
});

test("a recording near the size limit stops before more is paid, and keeps what was", async () => {
  const model = await startModel((prompt) => `${prompt} `.repeat(150_000));
  const agentOf = (steps) => async () => {
    for (const step of steps) await ask(model, String(step));
  };
  const { run, exists } = createCase();
  expect(await run("record", agentOf(STEPS))).toMatchObject({
    status: "errored",
    message: expect.stringContaining("stopped at a cassette's limit of 1 MiB"),
  });
  expect([stepsOf(model), exists()]).toEqual([[0, 1, 2], false]);
  expect(await run("heal", agentOf([0, 1, 2]))).toMatchObject({ status: "passed", tokensSpent: 0 });
});

test("a recording with an inconclusive verdict replaces no cassette", async () => {
  const model = await startModel();
  const { run, root, text } = createCase();
  await run("record", () => ask(model, "a"));
  const before = text();
  const check = (trajectory) => verify.compiled(trajectory, { command: ["a-program-that-is-not-installed"] });
  expect(await run("record", () => ask(model, "b"), { check })).toMatchObject({ failureClass: "inconclusive" });
  expect(text()).toBe(before);
  expect(existsSync(join(root, ".retread/kept/case.json"))).toBe(true);
});
