import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

const reporter = createAgent({
  model: new ChatOpenAI({ model: "gpt-4o" }),
  systemPrompt: instructions,
  tools: [tool(getWeather, { name, description, schema: parameters })],
});

export async function agent(prompt, stream) {
  const input = { messages: [{ role: "user", content: prompt }] };
  if (!stream) return (await reporter.invoke(input)).messages.at(-1).text;
  let state;
  for await (const [mode, value] of await reporter.stream(input, { streamMode: ["messages", "values"] })) {
    if (mode === "values") state = value;
  }
  return state.messages.at(-1).text;
}
