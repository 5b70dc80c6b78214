import { randomUUID } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { compare } from "../../src/results/compare.ts";
import { calls, lastResult } from "../support/trial.ts";
import { agent, places, post, recorded, SCRIPT, SYSTEM } from "./support.ts";

const BRIEF = SYSTEM.replace("kind", "brief");

test("an accepted change passes as stale, and every other difference still fails", async () => {
  const { run, accept, text } = await recorded();
  const cassette = text();
  accept(await run({ system: BRIEF }));
  expect(await run({ system: BRIEF })).toMatchObject({ status: "passed", stale: true, tokensSpent: 0 });
  expect(await run()).toMatchObject({ status: "passed", stale: undefined, acceptances: undefined });
  expect(text()).toBe(cassette);

  const both = await run({ system: SYSTEM.replaceAll("kind", "brief") });
  expect(both).toMatchObject({ status: "failed", stale: undefined });
  expect(both.changes).toMatchObject([{ diff: "- Be kind to the courier.\n+ Be brief to the courier." }]);
  const broken = await run({ system: BRIEF, order: "500" });
  expect(places(broken)).toEqual(["the result of get_order"]);
  expect(broken.message).toMatch(/^Divergence at step 2: .* in messages\[3\].content, the result of get_order/);
  expect((await run({ system: BRIEF, model: "other" })).status).toBe("failed");
  expect((await run({ system: BRIEF }, "replay", { check: () => expect(1).toBe(2) })).failureClass).toBe(
    "failed-check",
  );
});

test("of all edits to a prompt, only the accepted one passes", async () => {
  const sentences = ["Be kind.", "Be kind.", "Be brief.", "Ask twice.", "Ask the user first.", "\nPay 5."];
  const prompt = fc.array(fc.constantFrom(...sentences), { maxLength: 5 }).map((chosen) => chosen.join(" "));
  const base = "Be kind. Ask twice. Be kind. Be brief.";
  const { run, accept, folder } = await recorded({ system: base }, { script: ["Done"] });
  const property = fc.asyncProperty(prompt, fc.array(prompt, { minLength: 3 }), async (system, others) => {
    fc.pre(system !== base);
    rmSync(folder, { recursive: true, force: true });
    accept(await run({ system }));
    const near = [system.replace(/ ?\S+ \S+$/, ""), system.replace(/^\S+ \S+ ?/, ""), `${system} Be kind.`];
    for (const other of [system, ...near, ...others.slice(0, 3)])
      expect((await run({ system: other })).status, other).toBe([system, base].includes(other) ? "passed" : "failed");
  });
  await fc.assert(property, { seed: 16, numRuns: 40 });
});

test("a sentence that may move may not just go", async () => {
  const { run, accept } = await recorded({ system: "Hello there. Never refund. Sell shoes. Ask twice." });
  accept(await run({ system: "Hello there. Sell shoes. Ask twice. Never refund." }));
  expect((await run({ system: "Hello there. Sell shoes. Ask twice." })).status).toBe("failed");
});

test.for([
  ["neighbouring sentences", ["kind to the customer", "calm to the customer"], ["the courier", "the driver"]],
  ["a new sentence and an edit", ["shoes.", "shoes. Boots too."], ["kind to the customer", "calm to the customer"]],
  ["a deletion and an addition", [" Be kind to the courier.", ""], ["refunds.", "refunds. Say why."]],
])("acceptances that were made apart add up: %s", async ([, one, other]) => {
  const edit = (text, [from, to]) => text.replace(from, to);
  const { run, accept } = await recorded();
  const found = [await run({ system: edit(SYSTEM, one) }), await run({ system: edit(SYSTEM, other) })];
  expect(new Set(found.flatMap(accept)).size).toBe(2);
  const merged = await run({ system: edit(edit(SYSTEM, one), other) });
  expect(merged).toMatchObject({ status: "passed", stale: true, acceptances: { length: 2 } });
});

test("a changed result is accepted for its own call only", async () => {
  const results = (...texts) => ({ order: () => texts.shift() });
  const script = [calls("get_order"), calls("get_order"), "Done"];
  const { run, accept } = await recorded({ order: "shipped" }, { script });
  accept(await run(results("sent", "shipped")));
  expect((await run(results("sent", "shipped"))).status).toBe("passed");
  expect((await run(results("sent", "sent"))).status).toBe("failed");
});

test("volatile values beside an edit do not count and are still renamed, and no secret is written", async () => {
  const secret = 'made-up. secret, "0123456789';
  vi.stubEnv("SHOP_TOKEN", secret);
  onTestFinished(() => void vi.unstubAllEnvs());
  let ticket;
  const edited = (word, more = "") => ({
    system: ({ workspace }) =>
      `Be ${word} in ${workspace}/a at ${new Date().toISOString()}.${more && ` ${more} ${workspace}`}`,
    order: () =>
      `Ticket ${(ticket = randomUUID())} is ${word} and took ${more && "all of "}${Math.random().toFixed(6)} ms today`,
  });
  const script = [calls("get_order"), (request) => lastResult(request).split(" ")[1]];
  const { run, accept } = await recorded(edited("kind"), { script });
  const edits = edited("brief", `Use ${secret} in`);
  const [first, second] = [await run(edits), await run(edits)];
  expect(second.changes).toEqual(first.changes);
  const files = accept(first).map((path) => readFileSync(path, "utf8"));
  expect(files.join()).not.toMatch(/made-up|0123456789/);
  expect(files.join()).toContain("{{retread:workspace}}");
  const replayed = await run(edits);
  expect([replayed.status, replayed.trajectory.finalResponse]).toEqual(["passed", ticket]);
});

test("a judge's changed evidence cannot be accepted", async () => {
  const { run, accept, provider } = await recorded();
  const judged = (content) => ({
    check: () =>
      post(`${provider.url}/v1/chat/completions`, { model: "judge", messages: [{ role: "system", content }] }),
  });
  provider.restart([...SCRIPT, "Pass"]);
  await run({}, "record", judged("Be kind."));
  const result = await run({}, "replay", judged("Be brief."));
  expect(result.changes).toMatchObject([{ kind: "judge", hunks: [] }]);
  accept(result);
  expect((await run({}, "replay", judged("Be brief."))).failureClass).toBe("divergence");
});

test("heal keeps accepted replies, and they stay stale in the new cassette until they are renewed", async () => {
  const { run, accept, folder, provider, text } = await recorded();
  accept(await run({ system: BRIEF }));
  const cassette = text();
  expect(await run({ system: BRIEF }, "heal")).toMatchObject({ status: "passed", stale: true, tokensSpent: 0 });
  expect(text()).toBe(cassette);

  const edits = { system: BRIEF, order: "lost" };
  provider.restart(SCRIPT.slice(1));
  expect(await run(edits, "heal")).toMatchObject({ status: "passed", stale: true });
  rmSync(folder, { recursive: true });
  expect(JSON.parse(text()).exchanges.map(({ call }) => call.stale)).toEqual([true, undefined, undefined]);
  expect(await run(edits)).toMatchObject({ status: "passed", stale: true });

  provider.restart(SCRIPT);
  expect(await run(edits, "heal", { settings: { healStale: true } })).toMatchObject({ status: "passed" });
  expect(await run(edits)).toMatchObject({ status: "passed", stale: undefined });
});

test("allowStale: false fails a stale case, and heal then records it", async () => {
  const { run, accept, provider } = await recorded();
  const strict = { settings: { allowStale: false } };
  accept(await run({ system: BRIEF }));
  expect((await run({ system: BRIEF }, "replay", strict)).message).toMatch(/^The case is stale.*MODE=heal/s);
  provider.restart();
  expect((await run({ system: BRIEF }, "heal", strict)).tokensSpent).toBeGreaterThan(0);
  expect(await run({ system: BRIEF }, "replay", strict)).toMatchObject({ status: "passed", stale: undefined });
});

test("the check replay accepts nothing", async () => {
  const { run, accept, provider } = await recorded();
  accept(await run({ system: BRIEF }));
  provider.restart();
  const prompts = [SYSTEM, BRIEF];
  expect((await run({ system: () => prompts.shift() }, "record")).message).toMatch(/^This recording does not replay/);
});

test("a damaged acceptance is named", async () => {
  const { run, accept } = await recorded({}, { harness: agent });
  writeFileSync(accept(await run({ system: BRIEF }))[0], '{ "hunks": "all" }');
  expect(await run({ system: BRIEF })).toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringMatching(/^cassettes\/accepted\/system-prompt-\w+\.json is not an acceptance/),
  });
});

test("compare leaves stale results out", async () => {
  const { run, accept } = await recorded();
  accept(await run({ system: BRIEF }));
  const [fresh, stale] = JSON.parse(JSON.stringify([await run(), await run({ system: BRIEF })]));
  const side = (name, trials) => ({
    name,
    cases: trials.map((trial, index) => ({ id: `c${index}`, status: "passed", score: 1, trials: [trial] })),
  });
  const { entrants, pairings } = compare([side("old", [fresh, fresh, fresh]), side("new", [fresh, fresh, stale])]);
  expect(entrants.map(({ passRate }) => passRate.cases)).toEqual([3, 2]);
  expect(pairings[0].differences.score.cases).toBe(2);
  expect(pairings[0].warnings).toEqual([expect.stringMatching(/^1 case left out: stale/)]);
});
