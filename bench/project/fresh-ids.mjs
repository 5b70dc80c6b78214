import { randomUUID } from "node:crypto";
import OpenAI from "openai";
import { benchCase, defineHarness } from "vitest-retread";
import { settings } from "./ask.mjs";

const client = new OpenAI({ baseURL: `${settings.url}/v1`, apiKey: "dummy" });

// Each tool result holds a new id and a path, and the model's next call repeats them.
async function run({ workspace }) {
  const messages = [{ role: "user", content: "Go" }];
  let ticket = "{}";
  for (let step = 0; step < settings.steps; step++) {
    const { choices } = await client.chat.completions.stream({ model: "gpt-4o", messages }).finalChatCompletion();
    const [call] = choices[0].message.tool_calls;
    if (call.function.arguments !== ticket)
      throw new Error(`The model repeated ${ticket} as ${call.function.arguments}`);
    const id = settings.fresh ? randomUUID() : `00000000-0000-4000-8000-${String(step).padStart(12, "0")}`;
    ticket = JSON.stringify({
      id,
      path: `${settings.fresh ? workspace : "/srv/projects/tickets/workspace"}/${step}.txt`,
    });
    messages.push({ role: "assistant", tool_calls: [call] }, { role: "tool", tool_call_id: call.id, content: ticket });
  }
}

benchCase("ids", { harness: defineHarness({ name: "ids", run }), prompt: "Go" });
