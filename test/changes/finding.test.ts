import { expect, test } from "vitest";
import { agent, places, post, recorded, SYSTEM, tool } from "./support.ts";

const BRIEF = SYSTEM.replace("kind", "brief");

test("one replay finds every change, and an ablation lists the same", async () => {
  const { run } = await recorded();
  const edits = {
    system: BRIEF,
    order: '{"status":"lost","items":2}',
    tools: [tool("get_order", "Finds an order."), tool("get_stock"), tool("refund")],
    temperature: 0.2,
    headers: { "anthropic-beta": "long" },
  };
  const result = await run(edits);
  expect(result).toMatchObject({ status: "failed", failureClass: "divergence", tokensSpent: 0, trajectory: undefined });
  expect(Object.fromEntries(result.changes.map(({ where, diff }) => [where, diff]))).toEqual({
    "the definition of get_order": "- function.description: Runs get_order.\n+ function.description: Finds an order.",
    "the definition of refund": `+ ${JSON.stringify(tool("refund"))}`,
    "the system prompt": "- Be kind to the customer.\n+ Be brief to the customer.",
    "the setting temperature": "+ temperature: 0.2",
    "the header anthropic-beta": '+ anthropic-beta: "long"',
    "the result of get_order": '- {"status":"shipped"\n+ {"status":"lost"',
  });
  expect(await run(edits, "ablate")).toMatchObject({ status: "passed", changes: result.changes, stale: undefined });
});

test("an id follows from the edit, whatever else the prompt holds, and for a result from the tool", async () => {
  const idsOf = async (base, edits) => (await (await recorded(base)).run(edits)).changes.map(({ id }) => id);
  const first = await idsOf({}, { system: BRIEF, order: "lost" });
  expect(await idsOf({ system: "Be kind to Ann." }, { system: "Be brief to Ann.", order: "late" })).toEqual(first);
  expect(await idsOf({}, { system: SYSTEM.replace("kind", "calm") })).not.toContain(first[0]);
});

test.for([
  ["the list of tools", { tools: [tool("get_stock"), tool("get_order")] }],
  ["the definition of refund", { tools: [tool("refund"), tool("get_order"), tool("get_stock")] }],
  ["the definition of get_order", { tools: [tool("get_order", undefined, { size: {}, id: {} }), tool("get_stock")] }],
  ["the system prompt", { reshape: (messages) => messages.slice(1) }],
  ["the system prompt", { system: `${SYSTEM} ` }],
  ["the history", { reshape: (messages) => [...messages, { role: "user", content: "Hurry" }] }],
  ["the history", { reshape: (messages) => messages.with(1, { role: "system", content: "Go" }) }],
  ["the new field name in the history", { reshape: (messages) => messages.with(1, { ...messages[1], name: "Ann" }) }],
])("%s (%#) is found, and can be accepted", async ([where, edits]) => {
  const { run, accept } = await recorded();
  const result = await run(edits);
  expect(places(result)).toEqual([where]);
  accept(result);
  expect(await run(edits)).toMatchObject({ status: "passed", stale: true });
});

test.for([
  ["the model", { model: "other", system: BRIEF }],
  ["the request of a model call", { models: ["other"] }],
  ["the request of a model call", { stream: true }],
])("%s: %j stops the run, and no file can accept it", async ([where, edits]) => {
  const { run, accept } = await recorded();
  const result = await run(edits);
  expect(result).toMatchObject({ steps: 0, changes: [{ where, hunks: [] }] });
  accept(result);
  expect((await run(edits)).failureClass).toBe("divergence");
});

test("a tool that was removed fails the case that calls it, also once that is accepted", async () => {
  const { run, accept } = await recorded();
  const edits = { tools: [tool("get_order")] };
  accept(await run(edits));
  expect((await run(edits)).message).toContain('the tool "get_stock", which the harness does not have');
});

test("a change outranks the crash that follows it, and a later divergence is listed beside it", async () => {
  const then =
    (url, { after, ...edits }) =>
    async (context) =>
      [await agent(url, edits)(context), await after?.(url)][0];
  const { run } = await recorded({}, { harness: then });
  const crashed = await run({ system: BRIEF, after: () => Promise.reject(new Error("Boom")) });
  expect(crashed).toMatchObject({ status: "failed", failureClass: "divergence" });
  expect(crashed.message).toMatch(/^Divergence at step 1: .*and then: The harness "agent" crashed: Boom/s);
  const extra = await run({ system: BRIEF, after: (url) => fetch(`${url}/audit`) });
  expect(places(extra)).toEqual(["the system prompt", "an extra call (GET to 127.0.0.1)"]);
});

test("conversations go on in any order, unless two recorded ones are equally near", async () => {
  const asking =
    (url, { system = SYSTEM, topics }) =>
    async () => {
      const answers = [];
      for (const content of topics) {
        const messages = [
          { role: "system", content: system },
          { role: "user", content },
        ];
        answers.push(
          (await post(`${url}/v1/chat/completions`, { model: "scripted", messages })).choices[0].message.content,
        );
      }
      return answers.join();
    };
  const { run, accept } = await recorded({ topics: ["bags", "visas"] }, { harness: asking, script: ["B", "V"] });
  accept(await run({ system: BRIEF }));
  expect((await run({ system: BRIEF, topics: ["visas", "bags"] })).trajectory.finalResponse).toBe("V,B");
  expect(await run({ topics: ["seats", "visas"] })).toMatchObject({ steps: 0, changes: [{ kind: "calls" }] });
});

test("Anthropic's and Gemini's instructions and tools are told from their settings", async () => {
  const both =
    (url, { word }) =>
    async () => {
      const [system, declared] = [`Be ${word}.`, { name: "find", description: `A ${word} search.` }];
      const messages = [{ role: "user", content: "Go" }];
      await post(`${url}/v1/messages`, {
        model: "a",
        system: [{ type: "text", text: system }],
        tools: [declared],
        messages,
      });
      await post(`${url}/v1beta/models/g:generateContent`, {
        systemInstruction: { parts: [{ text: system }] },
        tools: [{ functionDeclarations: [declared] }],
        contents: [{ role: "user", parts: [{ text: "Go" }] }],
      });
      return "Done";
    };
  const { run } = await recorded({ word: "kind" }, { harness: both, script: ["A", "G"] });
  const result = await run({ word: "brief" });
  expect([result.steps, ...new Set(places(result))]).toEqual([2, "the system prompt", "the definition of find"]);
});
