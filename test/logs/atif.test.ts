import fc from "fast-check";
import { expect, test } from "vitest";
import { toAtif } from "../../src/logs/write-atif.ts";
import { createTrajectory } from "../../src/trajectory/create-trajectory.ts";
import { atifSchema } from "./atif-schema.ts";
import { calls, read, text, usage } from "./samples.ts";

const document = (name, steps, more = {}) => ({
  schema_version: "ATIF-v1.8",
  agent: { name, version: "1", model_name: "default-model" },
  steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
  ...more,
});
const reply = (message, more = {}) => ({
  source: "agent",
  message,
  metrics: { prompt_tokens: 100, cached_tokens: 40, completion_tokens: 5 },
  ...more,
});
const call = (id) => ({ tool_call_id: id, function_name: "delegate", arguments: { id } });

test("follows continuations and sub-agents, each once, and skips copied context", async () => {
  const results = [
    {
      source_call_id: "a",
      content: text("A"),
      subagent_trajectory_ref: [{ trajectory_id: "one", trajectory_path: "sub/one.json" }],
    },
    {
      source_call_id: "b",
      subagent_trajectory_ref: [{ trajectory_path: "sub/two.json" }, { trajectory_path: "sub/gone.json" }],
    },
  ];
  const one = document("helper", [reply("one")], { trajectory_id: "one" });
  const trajectory = await read({
    "t.json": document(
      "root",
      [
        { source: "user", message: text("Go") },
        reply("first", { tool_calls: [call("a"), call("b")], observation: { results } }),
      ],
      {
        subagent_trajectories: [one],
        continued_trajectory_ref: "t.cont-1.json",
        final_metrics: { total_prompt_tokens: 100 },
      },
    ),
    "sub/one.json": one,
    "sub/two.json": document("helper", [reply("two", { model_name: "small" })]),
    "t.cont-1.json": document("root", [reply("first", { is_copied_context: true }), reply("last")], {
      continued_trajectory_ref: "t.json",
    }),
  });
  expect(trajectory.steps.map(({ agent, text, model }) => [agent, text, model])).toEqual([
    ["main", "first", "default-model"],
    ["helper", "one", "default-model"],
    ["helper-2", "two", "small"],
    ["main", "last", "default-model"],
  ]);
  expect(trajectory.agents.map((agent) => agent.spawnedBy?.id)).toEqual([undefined, "a", "b"]);
  expect(trajectory.usage).toEqual(usage(400, 20, 160));
  expect(trajectory.notes).toEqual(["t.json: sub/gone.json was not found. Its steps and tokens are left out."]);
});

test("a result without a call id goes to the call in its place, or else is the next user turn", async () => {
  const observation = { results: [{ content: "seen" }] };
  const trajectory = await read({
    "t.json": document("root", [
      reply("", { tool_calls: [call("a")], observation }),
      reply("ls", { observation }),
      reply("Done."),
    ]),
  });
  expect(calls(trajectory)).toEqual([["delegate", { id: "a" }, "seen", "answered"]]);
  expect(trajectory.steps.map((step) => step.prompt)).toEqual([undefined, undefined, "seen"]);
});

test("totals stand in when no step has counts", async () => {
  const steps = [reply("a", { metrics: null }), reply("b", { metrics: null })];
  const trajectory = await read({
    "t.json": document("root", steps, { final_metrics: { total_prompt_tokens: 70, total_completion_tokens: 7 } }),
  });
  expect(trajectory).toMatchObject({
    usage: usage(70, 7),
    notes: ["t.json: only total token counts are given. They are put on the last step."],
  });
  expect((await read({ "t.json": document("root", steps) })).steps[0].usageUnknown).toBe(true);
});

test.each([
  [
    { schema_version: "ATIF-v2.0" },
    'schema_version is "ATIF-v2.0", and Retread reads ATIF-v1.x. Convert the file, or upgrade vitest-retread.',
  ],
  [{ schema_version: "ATIF-v1.7" }, "an ATIF document needs a list of `steps`."],
  [document("root", [{ source: "robot" }]), 'step 1 needs a `source` of "system", "user" or "agent".'],
])("refuses %j", async (content, message) => {
  await expect(read({ "t.json": content })).rejects.toThrow(`t.json: ${message}`);
});

test("what it writes conforms, and reads back the same", async () => {
  const count = fc.nat(1000);
  const toolCall = fc
    .record({
      id: fc.constantFrom("", "0", "0_2", "call_a"),
      name: fc.string({ minLength: 1 }),
      args: fc.oneof(fc.string(), fc.array(fc.nat()), fc.constant({ input: "x" })),
      result: fc.string(),
      status: fc.constantFrom("ok", "error", "answered", "unanswered"),
    })
    .map((made) => (made.status === "unanswered" ? { ...made, result: undefined } : made));
  const step = fc.record({
    agent: fc.constantFrom("main", "child", "grandchild"),
    model: fc.constant("m"),
    prompt: fc.option(fc.string({ minLength: 1 }), { nil: undefined }),
    text: fc.string(),
    reasoning: fc.string(),
    toolCalls: fc.array(toolCall, { maxLength: 3 }),
    usage: fc.tuple(count, count, count, count, count).map((counts) => usage(...counts)),
    finishReason: fc.constantFrom("", "stop", "length"),
  });
  const byAgent = (steps) =>
    steps.toSorted((a, b) => a.agent.localeCompare(b.agent)).map((each) => ({ ...each, toolCalls: calls(each) }));

  const property = fc.asyncProperty(fc.array(step, { maxLength: 6 }), async (steps) => {
    const spawnedBy = steps.find((each) => each.agent === "main")?.toolCalls[0];
    const agents = [
      { name: "main" },
      { name: "child", parent: "main", spawnedBy },
      { name: "grandchild", parent: "child" },
    ];
    const written = JSON.stringify(toAtif(createTrajectory({ steps, agents })));
    atifSchema.parse(JSON.parse(written));
    const back = await read({ "t.json": written });
    expect(byAgent(back.steps)).toEqual(byAgent(steps));
    expect(back.agents.map((agent) => [agent.name, agent.parent, agent.spawnedBy?.name])).toEqual(
      agents.map((agent) => [agent.name, agent.parent, agent.spawnedBy?.name]),
    );
  });
  await fc.assert(property, { seed: 7, numRuns: 100 });
});

test("token counts written as text are counted", async () => {
  const steps = [reply("a", { metrics: { prompt_tokens: "70", completion_tokens: "7" } })];
  expect((await read({ "t.json": document("root", steps) })).usage).toEqual(usage(70, 7));
});
