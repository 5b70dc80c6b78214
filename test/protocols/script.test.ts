import { expect, test } from "vitest";
import { scriptedModel } from "../../src/protocols/script.ts";

const request = (text, rest) => ({ model: "m", system: "", tools: [], turns: [{ role: "user", text }], ...rest });

function failure(action) {
  try {
    action();
  } catch ({ failureClass, message }) {
    return `${failureClass}: ${message}`;
  }
}

test("replies come in order, but one with `when` waits for its request and then goes first", () => {
  const model = scriptedModel([
    "one",
    { when: /title/g, text: "Title" },
    ({ turns }) => turns[0].text,
    { when: "judge" },
  ]);
  expect(model.answer(request("x", { system: "Write a title" })).text).toBe("Title");
  expect(model.answer(request("Write a title")).text).toBe("one");
  expect(model.answer(request("echo")).text).toBe("echo");
  expect(model.leftOver()).toMatchInlineSnapshot(`
    "The harness made 3 model calls and never asked for this part of the script:
      reply 4 (when "judge"): ""
    Remove it from the script, or find out why the harness stopped early."
  `);
  model.answer(request("You judge"));
  expect(model.leftOver()).toBeUndefined();
});

test("ids and usage depend on neither the order of requests nor their text", () => {
  const script = ["a", "b"].map((when) => ({ when, toolCalls: [{ name: "f" }] }));
  const answers = (...texts) => {
    const model = scriptedModel(script);
    return texts.map((text) => model.answer(request(text)));
  };
  const [first, second] = answers("a", "b");
  expect(answers("b in /some/long/folder", "a in /tmp")).toEqual([second, first]);
  expect(first).toMatchObject({ finishReason: "tool_calls", usage: { inputTokens: 20, outputTokens: 20 } });
  expect(first.toolCalls[0].id).not.toBe(second.toolCalls[0].id);
});

test("`when` sees the turns of a conversation that the provider keeps", () => {
  const model = scriptedModel([{ when: "Paris" }, { when: "Paris", text: "Sunny" }]);
  const previousId = model.answer(request("Paris?")).id;
  expect(model.answer(request("", { previousId, turns: [{ role: "tool", result: "ok" }] })).text).toBe("Sunny");
});

test("running out of replies is a divergence", () => {
  const model = scriptedModel([{ when: "title", text: "Title" }]);
  expect(failure(() => model.answer(request("Hello")))).toMatchInlineSnapshot(`
    "divergence: The script has no reply for model call 1: it holds 1 in all.
    The request ends with user: "Hello"
    These are kept for other requests:
      reply 1 (when "title"): "Title"
    Add a reply to the script, or find out why the harness made this call."
  `);
});

test("a malformed script names the reply and the member", () => {
  expect(failure(() => scriptedModel(["ok", { tool_calls: [], toolCalls: [{}] }]))).toMatchInlineSnapshot(`
    "bad-configuration: Reply 2 of the script is not valid:
    - toolCalls[0].name: is missing. It must be text.
    - Unknown option "tool_calls". Did you mean "toolCalls"?"
  `);
});

test.for([
  ["Done.", "must be a list of replies or a function"],
  [[{ usage: { inputTokens: 1, cacheReadTokens: 2 } }], "inputTokens includes cached tokens"],
  [[{ when: 7 }], "when: must be text, or a regular expression, but it is 7."],
  [async () => "Done.", "must not be async"],
  [() => undefined, "which the script's function returned"],
  [() => JSON.parse("{"), "function threw at reply 1"],
])("%o is a configuration error", ([script, message]) => {
  const error = failure(() => scriptedModel(script).answer(request("")));
  expect(error).toMatch(/^bad-configuration: /);
  expect(error).toContain(message);
});
