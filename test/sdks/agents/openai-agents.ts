import { Agent, run, setTracingDisabled, tool } from "@openai/agents";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

// Traces go to OpenAI's own host whatever the base URL is.
setTracingDisabled(true);

const tools = [tool({ name, description, parameters, execute: getWeather })];
const reporter = new Agent({ name: "reporter", model: "gpt-5", instructions, tools });

export async function agent(prompt, stream) {
  const result = await run(reporter, prompt, { stream });
  await result.completed;
  return result.finalOutput;
}
