import { exec } from "node:child_process";
import { defineHarness } from "vitest-retread";
import { post } from "./ask.mjs";

const tools = [{ type: "function", function: { name: "bash" } }];

const run = (command, cwd) =>
  new Promise((resolve) =>
    exec(command, { cwd }, (error, out, err) => resolve(`${out}${err}exit ${error?.code ?? 0}`)),
  );

/** An agent with one tool, which runs the model's command in the workspace. */
export const harness = defineHarness({
  name: "coding",
  async run({ prompt, workspace }) {
    const messages = [{ role: "user", content: prompt }];
    for (;;) {
      const [{ message }] = (await (await post({ messages, tools })).json()).choices;
      if (!message.tool_calls) return message.content;
      const [{ id, function: call }] = message.tool_calls;
      messages.push(message, {
        role: "tool",
        tool_call_id: id,
        content: await run(JSON.parse(call.arguments).command, workspace),
      });
    }
  },
});
