import { expect, test } from "vitest";
import { logModel } from "../../src/logs/log-model.ts";
import { chat, dsh, save, text, usage } from "./samples.ts";

const user = (said) => ({ role: "user", text: said });
const tool = (id, result, more = {}) => ({ role: "tool", id, result, ...more });
const said = ({ text, toolCalls }) => ({ role: "assistant", text, toolCalls });

async function open(files) {
  const { standIn, paths } = await logModel(save(files), "log");
  const ask = (turns, head = {}, same = (past, current) => past === current) =>
    standIn.answer({ model: "deepseek-v4-flash", system: "", tools: [{ name: "bash" }], turns, ...head }, same);
  return { standIn, paths, ask };
}

const d = dsh();
const listing = [
  d.user("List"),
  d.reply("Looking.", ["c1", "bash", { command: "ls" }]),
  d.result("c1", "a.txt"),
  d.reply("One file."),
];
const simple = () => open({ "s.jsonl": d.session({}, ...listing) });

test("serves each reply once, beside context that the harness adds", async () => {
  const { ask, standIn, paths } = await simple();
  const opening = [user("<system-reminder>x</system-reminder>\nList"), user("Current runtime context. New.")];
  const first = ask(opening);
  expect(first).toMatchObject({
    text: "Looking.",
    reasoning: "Hm.",
    toolCalls: [{ id: "c1" }],
    usage: usage(100, 7, 40, 0, 2),
    finishReason: "tool_calls",
  });
  expect(standIn.leftOver()).toBe(
    'The harness stopped early: it never asked for 1 step of log, from step 2 ("One file.").',
  );
  const second = [...opening, said(first), tool("c1", "a.txt")];
  expect(ask(second).text).toBe("One file.");
  expect(standIn.leftOver()).toBeUndefined();
  expect(() => ask(second)).toThrow(
    /^Diverged from log at step 3: the harness made a model call that the log does not hold\./,
  );
  expect(paths).toEqual({ workspace: "/old/work" });
});

test.each([
  ["another result", [tool("c1", "b.txt")], "the result of bash differs from the log.\n- a.txt\n+ b.txt\n"],
  ["no result", [user("Go on")], "the result of bash differs from the log.\n- a.txt\n+ (no result was sent)\n"],
  [
    "another status",
    [tool("c1", "a.txt", { isError: true })],
    "the status of bash differs from the log.\n- ok\n+ error\n",
  ],
])("%s is a divergence", async (_name, added, message) => {
  const { ask } = await simple();
  const turns = [user("List"), said(ask([user("List")])), ...added];
  expect(() => ask(turns)).toThrow(
    expect.objectContaining({
      failureClass: "divergence",
      message: expect.stringContaining(`Diverged from log at step 2: ${message}`),
    }),
  );
});

test("a reminder that the harness appends to a result is not part of it", async () => {
  const { ask } = await simple();
  const history = [user("List"), said(ask([user("List")]))];
  const reminder = "\n\n<system-reminder>\nAgents: none\n</system-reminder>";
  expect(() => ask([...history, tool("c1", `b.txt${reminder}`)])).toThrow("the result of bash differs");
  expect(ask([...history, tool("c1", `a.txt${reminder}`)]).text).toBe("One file.");
});

test("a longer prompt is a divergence, unless `same` allows it", async () => {
  const { ask } = await simple();
  expect(() => ask([user("List\nand delete")])).toThrow(
    "at step 1: the user's turn differs from the log.\n- List\n+ List\n+ and delete\n",
  );
  expect(ask([user("LIST")], {}, (past, current) => past.toUpperCase() === current).text).toBe("Looking.");
});

test("a message list holds every user turn, so an added one is a divergence, and so is a lost history", async () => {
  const { ask } = await open({ "m.json": [chat.user("A"), chat.reply("a"), chat.user("B"), chat.reply("b")] });
  expect(() => ask([user("Hint"), user("A")])).toThrow("the user's turn differs");
  expect(ask([user("A")])).toMatchObject({ model: "deepseek-v4-flash", usage: undefined });
  expect(() => ask([user("B")])).toThrow("at step 2: the previous reply in the history differs");
  expect(ask([user("B")], { previousId: "log-1" }).text).toBe("b");
});

test("refuses another model, but not an alias of the logged one", async () => {
  const { ask } = await open({
    "m.json": { model: "openai/gpt-4o-2024-08-06", messages: [chat.user("A"), chat.reply("a")] },
  });
  for (const model of ["gpt-4o-mini", "gpt-4", "gpt-4o-2024-11-20"]) {
    expect(() => ask([user("A")], { model })).toThrow(
      `Step 1 of log was written by the model "openai/gpt-4o-2024-08-06", but the harness asked for "${model}".`,
    );
  }
  expect(ask([user("A")], { model: "gpt-4o" }).text).toBe("a");
});

test("pairs results in order when the protocol has no ids, and by id when they come in any order", async () => {
  const files = {
    "m.json": [
      chat.user("A"),
      chat.reply("", ["x", "f", {}], ["y", "f", {}]),
      chat.result("x", "1"),
      chat.result("y", "2"),
      chat.reply("a"),
    ],
  };
  for (const results of [
    [tool("", "1"), tool("", "2")],
    [tool("y", "2"), tool("x", "1")],
  ]) {
    const { ask } = await open(files);
    expect(ask([user("A"), said(ask([user("A")])), ...results]).text).toBe("a");
  }
});

test("tells children apart in any order, but not before they are started", async () => {
  const child = (id, prompt, answer) =>
    d.session(
      { id, parentSession: "root", origin: "subagent" },
      d.user(prompt),
      d.reply("", ["0", "bash", {}]),
      d.result("0", `${answer}?`),
      d.reply(answer),
    );
  const { ask, standIn } = await open({
    "session.jsonl": d.session(
      {},
      d.user("Go"),
      d.reply("", ["a", "subagent", { prompt: "A" }], ["b", "subagent", { prompt: "B" }]),
      d.result("a", "alpha"),
      d.result("b", "beta"),
      d.reply("Both."),
    ),
    "session.1.jsonl": child("one", "A", "alpha"),
    "session.2.jsonl": child("two", "B", "beta"),
  });
  expect(() => ask([user("B")])).toThrow("at step 1");
  const first = ask([user("Go")]);
  const [b, a] = [ask([user("B")]), ask([user("A")])];
  expect(ask([user("B"), said(b), tool("0", "beta?")]).text).toBe("beta");
  expect(ask([user("A"), said(a), tool("0", "alpha?")]).text).toBe("alpha");
  expect(ask([user("Go"), said(first), tool("a", "alpha"), tool("b", "beta")]).text).toBe("Both.");
  expect(standIn.leftOver()).toBeUndefined();
});

test("answers a title call with the logged title, and no other call without tools", async () => {
  const { ask } = await open({ "s.jsonl": d.session({}, d.event("session/title", { title: "Listing" }), ...listing) });
  expect(ask([user("List")], { tools: [], system: "Create a concise title" })).toMatchObject({
    text: "Listing",
    usage: usage(0, 0),
  });
  expect(() => ask([user("Rate this")], { tools: [], system: "You are a critic" })).toThrow("Diverged");
  expect(ask([user("List")]).text).toBe("Looking.");
});

test("skips a failed attempt, and serves a compaction to the request that asks for one", async () => {
  const compaction = [
    d.event("compaction/summary", { summary: text("Short."), llmStreamCall: true }),
    { ...d.user("Checkpoint", "plugin"), surfaceOp: { op: "replace" } },
  ];
  const { ask, standIn } = await open({
    "s.jsonl": d.session({}, d.user("A"), d.failedAttempt(), d.reply("a"), compaction, d.user("B"), d.reply("b")),
  });
  const first = ask([user("A")]);
  expect(ask([user("A"), said(first), user("You are now acting as a compaction engine")]).text).toBe("Short.");
  expect(ask([user("Checkpoint"), user("B")]).text).toBe("b");
  expect(standIn.leftOver()).toBeUndefined();
});

test("refuses a cassette", async () => {
  await expect(open({ "c.json": { retread: 1 } })).rejects.toThrow(
    "log: this is a cassette, which only its own case replays.",
  );
});
