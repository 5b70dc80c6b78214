import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { toStayWithin } from "../../matchers/to-stay-within.ts";
import { createSpending } from "../../src/results/spending.ts";
import { ask, completion, post, startModel } from "../support/billed.ts";
import { tempFolder } from "../support/project.ts";
import { startServer } from "../support/server.ts";
import { createCase } from "../support/trial.ts";

expect.extend({ toStayWithin });
const budget = (limits) => createSpending({ ledger: join(tempFolder(), "ledger"), prices: {}, ...limits });
const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const answering = (reply) =>
  startServer((_request, response) => {
    response.setHeader("content-type", typeof reply === "string" ? "text/event-stream" : "application/json");
    response.end(typeof reply === "string" ? reply : JSON.stringify(reply));
  });
const repeat = (work) => async (context) => {
  for (let turn = 0; turn < 9; turn++) await work(turn, context);
};
const inOut = { input_tokens: 900, output_tokens: 100 };
const iterations = [
  { type: "compaction", input_tokens: 800, output_tokens: 90 },
  { type: "message", input_tokens: 100, output_tokens: 10 },
];

test.each([
  ["/v1/embeddings", { usage: { prompt_tokens: 1000, total_tokens: 1000 } }],
  ["/v1/images/generations", { usage: inOut }],
  ["/openai/deployments/m/images/generations", { usage: inOut }],
  ["/v1/audio/transcriptions", { usage: { type: "tokens", ...inOut } }],
  ["/v1/audio/speech", event({ type: "speech.audio.delta" }) + event({ type: "speech.audio.done", usage: inOut })],
  ["/v1/responses/compact", { usage: inOut }],
  ["/v1/rerank", { usage: { total_tokens: 1000 } }],
  ["/v2/embed", { meta: { billed_units: { input_tokens: 1000 } } }],
  ["/v1beta/models/m:embedContent", { usageMetadata: { promptTokenCount: 1000 } }],
  [
    "/v1/models/m:predict",
    { predictions: [600, 400].map((n) => ({ embeddings: { statistics: { token_count: n } } })) },
  ],
  ["/model/titan-embed/invoke", { inputTextTokenCount: 1000 }],
  ["/model/m/converse", { usage: { inputTokens: 900, outputTokens: 100 } }],
  ["/v1/messages", { stop_reason: "end_turn", usage: { input_tokens: 100, output_tokens: 10, iterations } }],
  ["/v1/chat/completions", completion("", { prompt_tokens: 30, completion_tokens: 10, total_tokens: 1000 })],
])("%s counts toward the budget and the report", async (path, reply) => {
  const server = await answering(reply);
  const agent = repeat((input) => post(server.url + path, { model: "m", input }));
  const result = await createCase().run("record", agent, { spending: budget({ maxTokens: 2000 }) });
  expect(result).toMatchObject({ tokensSpent: 2000, message: expect.stringContaining("budget is used up") });
  expect(server.requests).toHaveLength(2);
});

test("a call with no token counts is never taken for free, unless its endpoint is", async () => {
  const server = await answering({ text: "hello", usage: { type: "duration", seconds: 9 } });
  const run = (path, spending) =>
    createCase().run(
      "live",
      repeat(() => post(server.url + path, { model: "m" })),
      { spending },
    );
  expect(await run("/v1/audio/transcriptions", budget({ maxTokens: 2000 }))).toMatchObject({
    uncountedCalls: 1,
    message: expect.stringContaining('"m" reported no token counts'),
  });
  expect(await run("/v1/audio/transcriptions")).toMatchObject({ status: "passed", uncountedCalls: 9 });
  const free = await run("/v1/messages/count_tokens", budget({ maxTokens: 2000 }));
  expect([free.status, free.uncountedCalls]).toEqual(["passed", undefined]);
});

test("embeddings, calls inside a replayed tool and judges count, in a replay too", async () => {
  const [model, embedder] = [await startModel(), await answering({ usage: { prompt_tokens: 7 } })];
  const agent = async ({ tool }) => {
    await post(`${embedder.url}/v1/embeddings`, { model: "m", input: "a" });
    return ask(model, await tool("research", (topic) => ask(model, topic), { replay: true })("topic"));
  };
  const { recorded, replayed } = await createCase().roundTrip(agent, [model], { check: () => ask(model, "Right?") });
  expect([recorded.tokensSpent, replayed.tokensSpent, replayed.tokensSaved]).toEqual([3007, 0, 3007]);
  expect([recorded, replayed].map(({ trajectory }) => trajectory.metrics.tokens)).toEqual([2007, 2007]);
  expect(() => expect(replayed.trajectory).toStayWithin({ tokens: 2006 })).toThrow("2,007 of 2,006");
});

test.each([
  ["its finish reason is counted", ({ finish_reason }) => finish_reason, 2, "budget is used up"],
  ["its first word stops a run with a budget", () => true, 1, "budget cannot be kept"],
])("a stream that the client leaves at %s", async (_, leaves, requests, message) => {
  const server = await startServer(async (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const choice of [{ delta: { content: "hi" } }, { delta: {}, finish_reason: "stop" }]) {
      response.write(event({ model: "m", choices: [{ index: 0, ...choice }] }));
      await sleep(200);
    }
    response.end(`${event({ choices: [], usage: { prompt_tokens: 1000 } })}data: [DONE]\n\n`);
  });
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "made-up", maxRetries: 0 });
  const agent = repeat(async () => {
    const stream = await client.chat.completions.create({ model: "m", stream: true, messages: [] });
    for await (const { choices } of stream) if (leaves(choices[0])) break;
  });
  const result = await createCase().run("record", agent, { spending: budget({ maxTokens: 2000 }) });
  expect([server.requests.length, result.message]).toEqual([requests, expect.stringContaining(message)]);
});

test("a stream that the provider cuts is charged by its size, and the retry goes on", async () => {
  const model = await startModel((_prompt, response) => {
    if (model.requests.length > 1) return "done";
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(event({ choices: [{ index: 0, delta: { content: "hi" } }] }), () => response.destroy());
    return undefined;
  });
  const run = (maxTokens) =>
    createCase().run("record", () => ask(model, "x".repeat(3000)), {
      spending: budget({ maxTokens }),
      settings: { providerRetries: 1 },
    });
  expect(await run(5000)).toMatchObject({ status: "passed", tokensSpent: 1000, uncountedCalls: 1 });
  model.requests.length = 0;
  expect((await run(900)).message).toMatch(/it has spent about 1,0\d\d tokens/);
});

test("a budget bounds a fan-out, and the calls under way finish and are counted", async () => {
  let [running, most] = [0, 0];
  const model = await startModel(async (prompt) => {
    most = Math.max(most, ++running);
    await sleep(200 + 50 * Number(prompt));
    running--;
    return "done";
  });
  const agent = () => Promise.all(Array.from({ length: 20 }, (_, index) => ask(model, String(index))));
  const result = await createCase().run("record", agent, { spending: budget({ maxTokens: 2000 }) });
  expect(most).toBe(4);
  expect(model.requests.length).toBeLessThanOrEqual(5);
  expect([result.tokensSpent, result.uncountedCalls]).toEqual([model.requests.length * 1000, undefined]);
});
