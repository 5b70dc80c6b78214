import OpenAI from "openai";
import { description, getWeather, instructions, name, parameters } from "./weather.ts";

const client = new OpenAI();

export async function agent(prompt, stream) {
  const tools = [{ type: "function", name, description, parameters }];
  let next = { input: prompt };
  for (;;) {
    const request = { model: "gpt-5", instructions, tools, ...next };
    const response = await (stream
      ? client.responses.stream(request).finalResponse()
      : client.responses.create(request));
    const calls = response.output.filter((item) => item.type === "function_call");
    if (calls.length === 0) return response.output_text;
    next = {
      previous_response_id: response.id,
      input: calls.map((call) => ({
        type: "function_call_output",
        call_id: call.call_id,
        output: getWeather(JSON.parse(call.arguments)),
      })),
    };
  }
}
