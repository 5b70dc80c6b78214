import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { dsh, jsonl } from "./samples.ts";

const TICKET = "3f2b8c1e-7a64-4d09-b5e3-91c0d4a7f826";
const d = dsh();
const log = d.session(
  {},
  d.user("File a ticket"),
  d.reply("", ["c1", "open", { folder: "/old/work" }]),
  d.result("c1", `Opened ${TICKET} in /old/work, queue 7`),
  d.reply("", ["c2", "write", { path: "/old/work/ticket.txt", text: TICKET }]),
  d.result("c2", "ok"),
  d.reply(`Filed ${TICKET}.`),
);

const caseFile = `
  import { randomUUID } from "node:crypto";
  import { readFileSync, writeFileSync } from "node:fs";
  import Anthropic from "@anthropic-ai/sdk";
  import { GoogleGenAI } from "@google/genai";
  import OpenAI from "openai";
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";

  const MODEL = "deepseek-v4-flash";
  const loops = {
    async chat(prompt, use, { model = MODEL, turns = 9 }) {
      const messages = [{ role: "user", content: prompt }];
      while (turns-- > 0) {
        const { message } = (await new OpenAI().chat.completions.stream({ model, messages }).finalChatCompletion()).choices[0];
        if (!message.tool_calls?.length) return message.content;
        const [{ id, function: call }] = message.tool_calls;
        messages.push(message, { role: "tool", tool_call_id: id, content: use(call.name, JSON.parse(call.arguments)) });
      }
    },
    async responses(prompt, use) {
      for (let input = prompt, previous; ; ) {
        const response = await new OpenAI().responses.create({ model: MODEL, input, previous_response_id: previous });
        const call = response.output.find((item) => item.type === "function_call");
        if (!call) return response.output_text;
        input = [{ type: "function_call_output", call_id: call.call_id, output: use(call.name, JSON.parse(call.arguments)) }];
        previous = response.id;
      }
    },
    async anthropic(prompt, use) {
      const messages = [{ role: "user", content: prompt }];
      for (;;) {
        const { content } = await new Anthropic().messages.stream({ model: MODEL, max_tokens: 99, messages }).finalMessage();
        const call = content.find((block) => block.type === "tool_use");
        if (!call) return content.at(-1).text;
        const result = { type: "tool_result", tool_use_id: call.id, content: use(call.name, call.input) };
        messages.push({ role: "assistant", content }, { role: "user", content: [result] });
      }
    },
    async gemini(prompt, use) {
      const chat = new GoogleGenAI({ apiKey: "dummy", httpOptions: { baseUrl: process.env.GOOGLE_GEMINI_BASE_URL } }).chats.create({ model: MODEL });
      for (let message = prompt; ; ) {
        const reply = await chat.sendMessage({ message });
        const call = reply.functionCalls?.[0];
        if (!call) return reply.text;
        message = { functionResponse: { name: call.name, response: { output: use(call.name, call.args) } } };
      }
    },
  };

  const replay = { log: "logs/session.jsonl" };
  function rerun(id, loop, change = {}, options = {}) {
    const tools = {
      open: ({ folder }) => "Opened " + (change.ticket ?? randomUUID()) + " in " + folder + ", queue " + (change.queue ?? 7),
      write: ({ path, text }) => (writeFileSync(path, text), "ok"),
    };
    const harness = defineHarness({ name: id, run: ({ prompt }) => loops[loop](prompt, (name, args) => tools[name](args), change) });
    benchCase(id, { harness, prompt: "File a ticket", replay, ...options }, ({ trajectory }) => {
      const ticket = trajectory.toolCalls[0].result.split(" ")[1];
      expect(readFileSync(trajectory.workspace + "/ticket.txt", "utf8")).toBe(ticket);
      expect(trajectory.finalResponse).toBe("Filed " + ticket + ".");
    });
  }

  for (const loop of Object.keys(loops)) rerun(loop, loop);
  rerun("declared", "chat", { queue: 8 }, { volatile: [/queue \\d+/] });
  rerun("result", "chat", { queue: 8 });
  rerun("fixed-id", "chat", { ticket: "0b9f6c1e-52a7-4d38-9e04-c3d1a87f25b6" });
  rerun("prompt", "chat", {}, { prompt: "File two tickets" });
  rerun("model", "chat", { model: "gpt-5" });
  rerun("early", "chat", { turns: 2 });
  rerun("missing-log", "chat", {}, { replay: { log: "logs/nope.jsonl" } });
  benchCase("analysis", { replay }, ({ trajectory }) => expect(trajectory).toCallTool("write", { path: "/old/work/ticket.txt" }));
  benchCase("analysis-fails", { replay }, ({ trajectory }) => expect(trajectory).toCallTool("delete"));
  benchCase("folder", { replay: { log: "logs" } });
  benchCase("no-session", { replay: { log: "." } });
  benchCase("torn", { replay: { log: "logs/torn.jsonl" } });`;

test("a log is checked as it stands, or served to a harness in any protocol", async () => {
  const project = createProject({
    "evals/log.bench-case.ts": caseFile,
    "evals/logs/session.jsonl": jsonl(log),
    "evals/logs/torn.jsonl": jsonl(log).slice(0, -9),
  });
  const provider = await startProvider([]);
  const { output } = await project.vitest([], provider.env);
  const cases = Object.fromEntries(project.report().cases.map((result) => [result.id, result]));
  const spent = {
    tokensSpent: 0,
    steps: 3,
    toolCalls: 2,
    usage: { "deepseek-v4-flash": { inputTokens: 300, outputTokens: 21 } },
  };

  for (const id of ["chat", "responses", "anthropic", "gemini", "declared"]) {
    expect
      .soft(cases[id], cases[id].message)
      .toMatchObject({ status: "passed", trials: [{ log: "replayed", ...spent }] });
  }
  expect(cases.analysis, output).toMatchObject({ status: "passed", trials: [{ log: "analysis", ...spent }] });
  expect(cases.folder).toMatchObject({ status: "passed", trials: [spent] });
  expect(cases.torn.trials[0].notes.join()).toContain("is torn, and was left out");
  for (const [id, failureClass, message] of [
    ["result", "divergence", /at step 2: the result of open differs from the log\.\n- .*queue 7\n\+ .*queue 8/],
    ["fixed-id", "divergence", /0b9f6c1e/],
    ["prompt", "divergence", /at step 1: the user's turn differs from the log\.\n- File a ticket\n\+ File two tickets/],
    ["model", "divergence", /written by the model "deepseek-v4-flash", but the harness asked for "gpt-5"/],
    ["early", "divergence", /never asked for 1 step of evals\/logs\/session\.jsonl, from step 3/],
    ["missing-log", "bad-configuration", /evals\/logs\/nope\.jsonl, which does not exist/],
    ["no-session", "bad-configuration", /this is a folder with no dsh session in it/],
    ["analysis-fails", "failed-check", /delete/],
  ]) {
    expect
      .soft([cases[id].failureClass, cases[id].message], id)
      .toEqual([failureClass, expect.stringMatching(message)]);
  }
  expect([provider.requests.length, project.exists("cassettes")]).toEqual([0, false]);
});
