import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { http, HttpResponse } from "msw";
import { expect, test } from "vitest";
import { startProvider } from "../support/provider.ts";
import { startServer } from "../support/server.ts";
import { calls, createCase, toolLoop } from "../support/trial.ts";
import { thrown } from "./support.ts";

test("the world and budget matchers agree between a recording and its replay", async () => {
  const shop = await startServer((_, response) => response.writeHead(201).end("made"));
  const provider = await startProvider([calls("order"), "Ordered."]);
  const agent = ({ workspace, tool }) => {
    const order = tool("order", async () => {
      writeFileSync(join(workspace, "receipt.json"), '{"total":3}');
      await fetch(`${shop.url}/stock?item=tea`);
      const init = { method: "POST", body: '{"item":"tea"}', headers: { "content-type": "application/json" } };
      return (await fetch(`${shop.url}/orders`, init)).text();
    });
    return toolLoop({ order }, { url: provider.url, model: "gpt-4o", stream: false });
  };
  const check = (trajectory) => {
    expect(trajectory).toMakeRequest(`${shop.url}/orders`, {
      method: "POST",
      body: { item: "tea" },
      status: 201,
      times: 1,
    });
    expect(trajectory).toMakeRequest("/stock?item=tea", { status: 200 });
    expect(trajectory).toWriteFile("receipt.json", { total: 3 });
    expect(thrown(() => expect(trajectory).not.toWriteFile("node_modules/a.js"))).toMatch(/^\[inconclusive\]/);
    expect(trajectory).toHaveNoToolErrors();
    expect(trajectory).toStayWithin({ steps: 2, costUsd: 0.01, seconds: 120 });
    expect(trajectory).not.toStayWithin({ costUsd: 0 });
    expect(trajectory).toFinishWith("stop");
  };
  const handlers = [http.get(`${shop.url}/stock`, () => HttpResponse.json({}))];
  const { recorded, replayed } = await createCase({ handlers }).roundTrip(agent, [shop, provider], { check });
  const { harnessMs: _, ...lasting } = recorded.trajectory.metrics;
  expect(replayed.trajectory.metrics).toMatchObject(lasting);
});

test("the requests of a replayed tool are unknown, and not absent", async () => {
  const shop = await startServer((_, response) => response.end("made"));
  const provider = await startProvider([calls("order"), "Ordered."]);
  const agent = ({ tool }) =>
    toolLoop(
      { order: tool("order", async () => (await fetch(`${shop.url}/orders`)).text(), { replay: true }) },
      { url: provider.url },
    );
  const { replayed } = await createCase().roundTrip(agent, [shop, provider]);
  expect(thrown(() => expect(replayed.trajectory).not.toMakeRequest("/orders"))).toMatch(
    /^\[inconclusive\].*\nA replayed tool/,
  );
});

test("workers that share a name are followed one by one, and a side call is no sub-agent", async () => {
  const script = ({ turns }) => JSON.stringify({ id: turns[0].text });
  const { message, trajectory } = await createCase({ script, optionalCalls: ["a title"] }).run(
    "replay",
    async ({ agent }) => {
      await toolLoop({}, { prompt: "Write a title" });
      const results = await Promise.all(
        ["a", "b", "c"].map((prompt) => agent("worker", () => toolLoop({}, { prompt }))),
      );
      return `[${results.slice(1).join()}]`;
    },
  );
  expect(message).toBeUndefined();
  expect(trajectory).toDelegateTo(undefined, { times: 3 });
  expect(trajectory.metrics.fanOut).toBe(3);
  expect(thrown(() => expect(trajectory).toKeepHandoffs())).toContain(
    '2 of 3 results (66.7%):\n  worker: "a" was lost',
  );
});
