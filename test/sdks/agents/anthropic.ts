import Anthropic from "@anthropic-ai/sdk";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

const client = new Anthropic();

export async function agent(prompt, stream) {
  const messages = [{ role: "user", content: prompt }];
  const tools = [{ name, description, input_schema: parameters }];
  for (;;) {
    const request = { model: "claude-haiku-4-5", max_tokens: 1024, system: instructions, messages, tools };
    const reply = await (stream ? client.messages.stream(request).finalMessage() : client.messages.create(request));
    if (reply.stop_reason !== "tool_use") return reply.content.at(-1).text;
    const results = reply.content
      .filter((block) => block.type === "tool_use")
      .map((call) => ({ type: "tool_result", tool_use_id: call.id, content: getWeather(call.input) }));
    messages.push({ role: "assistant", content: reply.content }, { role: "user", content: results });
  }
}
