import { openai } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

const model = openai("gpt-5");
const tools = { [name]: tool({ description, inputSchema: jsonSchema(parameters), execute: getWeather }) };

export async function agent(prompt, stream) {
  const request = { model, system: instructions, prompt, tools, stopWhen: stepCountIs(5) };
  return (stream ? streamText(request) : await generateText(request)).text;
}
