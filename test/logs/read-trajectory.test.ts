import { truncateSync } from "node:fs";
import { dirname } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readTrajectory } from "../../src/logs/index.ts";
import { calls, chat, dsh, jsonl, read, save, zstdSpaces } from "./samples.ts";

const { user, reply, result } = chat;
const messages = [
  { role: "system", content: "Be brief." },
  user("Café?"),
  reply(null, ["0", "find", { q: "é" }]),
  result("0", "one"),
  reply("One."),
];
const d = dsh();
const session = d.session(
  {},
  d.user("Café?"),
  d.reply("", ["0", "find", { q: "é" }]),
  d.result("0", "one"),
  d.reply("One."),
);

test.each([
  ["a list", JSON.stringify(messages, null, 2)],
  ["a request body", JSON.stringify({ model: "m", messages })],
  ["a τ-bench record", JSON.stringify({ reward: 1, traj: messages })],
  ["one message a line", jsonl(messages)],
  ["roles in capitals", JSON.stringify(messages.map((message) => ({ ...message, role: message.role.toUpperCase() })))],
  ["a dsh session", jsonl(session)],
])("reads %s, however it was saved", async (_name, content) => {
  const forms = [
    content,
    `\uFEFF${content}`,
    content.replaceAll("\n", "\r\n"),
    `\n${content.replaceAll("\n", " \n\n")}`,
    content.trimEnd(),
  ];
  for (const form of forms) {
    const { steps, notes } = await read({ "log.txt": form });
    expect(steps).toMatchObject([
      { prompt: "Café?", toolCalls: [{ name: "find", args: { q: "é" }, result: "one" }] },
      { text: "One." },
    ]);
    expect(notes).toBeUndefined();
  }
});

test("a message list has no token counts, and a repeated id goes to its latest open call", async () => {
  const trajectory = await read({
    "m.json": [
      reply("", ["0", "a", {}]),
      reply("", ["0", "b", {}], ["0", "c", {}]),
      result("0", "B"),
      result("0", "C"),
      result("0", "stray"),
    ],
  });
  expect(calls(trajectory)).toEqual([
    ["a", {}, undefined, "unanswered"],
    ["b", {}, "B", "answered"],
    ["c", {}, "C", "answered"],
  ]);
  expect(trajectory.steps.every((step) => step.usageUnknown)).toBe(true);
});

const deep = `${"[".repeat(5000)}${"]".repeat(5000)}`;
test.each([
  ["an empty file", " \n", /^log: the file is empty\. Retread reads cassettes, /],
  ["prose", "Dear reader", /^log: this is not valid JSON \(Unexpected token/],
  ["a list cut short", JSON.stringify(messages, null, 2).slice(0, -30), /^log: this is not valid JSON \(/],
  [
    "a list cut short, with a message on each line",
    `[\n${messages.map((message) => JSON.stringify(message)).join(",\n")}`,
    /^log: this is not valid JSON \(/,
  ],
  ["other JSON", '{"name":"x"}', /^log: the format is unknown\./],
  ["other JSON Lines", '{"a":1}\n{"a":2}\n', /^log: the format is unknown\./],
  ["UTF-16", Buffer.from(JSON.stringify(messages), "utf16le"), /^log: this is not UTF-8 text\./],
  ["an empty list", "[]", /^log: the list of messages is empty\.$/],
  [
    "a list of conversations",
    JSON.stringify([{ traj: messages }]),
    /^log: message 1 has no role\. Give one conversation/,
  ],
  ["a mistyped role", JSON.stringify([user("a"), { role: "asistant" }]), /^log: message 2 has the role "asistant"\./],
  [
    "a tool call in an unknown form",
    JSON.stringify([{ role: "assistant", content: [{ toolUse: { name: "search" } }] }]),
    /^log: message 1 has a tool call or result in a form that is not known\./,
  ],
  [
    "deep arguments",
    JSON.stringify([{ role: "assistant", tool_calls: [{ function: { name: "f", arguments: deep } }] }]),
    /^log: a call of f holds JSON nested more than 200 deep/,
  ],
])("refuses %s", async (_name, content, message) => {
  await expect(read({ log: content })).rejects.toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringMatching(message),
  });
});

test("refuses a missing file, a folder and a file over the limit", async () => {
  const path = save({ log: "" });
  truncateSync(path, 500_000_001);
  await expect(readTrajectory(`${path}x`, "logx")).rejects.toThrow("logx: there is no such file. Check the path.");
  await expect(readTrajectory(dirname(path), "logs")).rejects.toThrow(
    "logs: this is a folder with no dsh session in it.",
  );
  await expect(readTrajectory(path, "log")).rejects.toThrow(
    "log: cannot be read: it holds more than 500 MB, which is the limit.",
  );
});

test("stops unpacking a small file that stands for far more than the limit", async () => {
  const path = save({ log: zstdSpaces(64 * 2 ** 30) });
  await expect(readTrajectory(path, "log")).rejects.toThrow("it holds more than 500 MB");
});

test("a member of the wrong type gives a trajectory or a clear refusal, never a crash", async () => {
  const payload = (type, more) => ({ type: "response_item", payload: { type, call_id: "c", ...more } });
  const samples = [
    session,
    messages,
    [
      { type: "session", timestamp: "" },
      {
        type: "message",
        message: { role: "assistant", content: [{ type: "toolCall", id: "c" }], usage: { input: 1 } },
      },
    ],
    [
      {
        type: "assistant",
        sessionId: "s",
        message: { id: "m", content: [{ type: "tool_use", id: "c" }], usage: { input_tokens: 1 } },
      },
    ],
    [
      { type: "session_meta", payload: { id: "t" } },
      payload("function_call", { arguments: "{}" }),
      payload("function_call_output", { output: "x" }),
    ],
    [
      {
        schema_version: "ATIF-v1.7",
        continued_trajectory_ref: "",
        steps: [{ source: "agent", tool_calls: [{}], observation: { results: [{ content: "x" }] } }],
      },
    ],
  ];
  const property = fc.asyncProperty(
    fc.constantFrom(...samples),
    fc.nat(),
    fc.jsonValue({ maxDepth: 2 }),
    async (records, pick, value) => {
      let members = 0;
      JSON.stringify(records, (_key, item) => (members++, item));
      let place = 0;
      const mutated = JSON.parse(
        JSON.stringify(records, (_key, item) => (place++ === 1 + (pick % (members - 1)) ? value : item)),
      );
      const outcome = await read({ "log.jsonl": mutated }).then(
        (trajectory) => Number.isFinite(trajectory.usage.inputTokens),
        (error) => error.failureClass === "bad-configuration" || error,
      );
      expect(outcome).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
