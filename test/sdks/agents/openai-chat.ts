import OpenAI from "openai";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

const client = new OpenAI();

export async function agent(prompt, stream) {
  const messages = [
    { role: "system", content: instructions },
    { role: "user", content: prompt },
  ];
  const tool = { name, description, parameters, function: getWeather, parse: JSON.parse };
  const request = { model: "gpt-4o", messages, tools: [{ type: "function", function: tool }], stream };
  return client.chat.completions.runTools(request).finalContent();
}
