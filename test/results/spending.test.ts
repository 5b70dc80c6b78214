import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { bundleSource } from "../../scripts/bundle-source.mjs";
import { createSpending } from "../../src/results/spending.ts";
import { sumUsage } from "../../src/trajectory/usage.ts";
import { tempFolder } from "../support/project.ts";
import { startServer } from "../support/server.ts";

const spendingModule = await bundleSource("src/results/spending.ts");
const { signal } = new AbortController();
const usage = (inputTokens) => sumUsage([{ inputTokens }]);
const limitsOf = (limits) => ({ ledger: join(tempFolder(), "run/ledger"), prices: {}, ...limits });

function worker(limits, code) {
  const start = `
    import { createSpending } from ${JSON.stringify(spendingModule)};
    const begin = () => createSpending(${JSON.stringify(limits)}).begin(new AbortController().signal);`;
  return execa(process.execPath, ["--input-type=module", "-e", start + code], { reject: false });
}

test("maxConcurrency holds across processes", async () => {
  let running = 0;
  let most = 0;
  const server = await startServer(async (_request, response) => {
    most = Math.max(most, ++running);
    await sleep(100);
    running--;
    response.end();
  });
  const limits = limitsOf({ maxConcurrency: 2 });
  const code = `await Promise.all([1, 2, 3, 4].map(async () => { const call = await begin(); await fetch("${server.url}"); call.end(); }));`;
  await Promise.all([1, 2, 3].map(() => worker(limits, code)));
  expect([server.requests.length, most]).toEqual([12, 2]);
});

test("a killed worker's place is given to the next call", async () => {
  const limits = limitsOf({ maxConcurrency: 1 });
  const holder = worker(limits, `await begin(); console.log("held"); setInterval(() => {}, 1000);`);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  const next = createSpending(limits).begin(signal);
  expect(await Promise.race([next, sleep(200, "waiting")])).toBe("waiting");
  holder.kill("SIGKILL");
  await expect(next).resolves.toHaveProperty("end");
});

test("a call that is aborted while it waits gives up its place", async () => {
  const spending = createSpending(limitsOf({ maxConcurrency: 1 }));
  const first = await spending.begin(signal);
  await expect(spending.begin(AbortSignal.timeout(30))).rejects.toThrow("timeout");
  first.end({ model: "m", usage: usage(1) });
  await expect(spending.begin(signal)).resolves.toHaveProperty("end");
});

test.each([
  [{ maxTokens: 1000 }, "it has spent 1,200 tokens, and maxTokens is 1,000"],
  [{ maxCostUsd: 1, prices: { m: { input: 1000, output: 0 } } }, "it has spent $1.2000, and maxCostUsd is 1"],
])("workers share the budget %j, also after a torn line", async (budget, message) => {
  const limits = limitsOf(budget);
  (await createSpending(limits).begin(signal)).end({ model: "m", usage: usage(600) });
  const second = await createSpending(limits).begin(signal);
  appendFileSync(limits.ledger, '{"ticket":"cut sh');
  second.end({ model: "m", usage: usage(600) });
  await expect(createSpending(limits).begin(signal)).rejects.toMatchObject({
    failureClass: "inconclusive",
    message: expect.stringContaining(message),
  });
});

test.each([
  [{ maxTokens: 1000 }, undefined, '"house-model" reported no token counts'],
  [{ maxCostUsd: 1 }, usage(5), 'no price is known for "house-model"'],
])("a budget of %j that cannot be counted stops the run", async (budget, used, message) => {
  const spending = createSpending(limitsOf(budget));
  (await spending.begin(signal)).end({ model: "house-model", usage: used });
  await expect(spending.begin(signal)).rejects.toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringContaining(message),
  });
});
