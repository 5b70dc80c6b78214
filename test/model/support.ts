import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, vi } from "vitest";
import { createProject } from "../support/project.ts";
import { modelFile, server } from "./model.mjs";

/** llama.cpp on loopback for the current test. `generated()` is its own count of the tokens that it has written. */
export async function startModel() {
  const template = join(import.meta.dirname, "tools.jinja");
  const args = [
    "-m",
    modelFile,
    "--host",
    "127.0.0.1",
    "--port",
    "0",
    "--offline",
    "--metrics",
    "--chat-template-file",
    template,
  ];
  const child = execa(server, [...args, "--threads", "1", "--parallel", "1", "--ctx-size", "2048"], {
    reject: false,
    buffer: false,
  });
  onTestFinished(() => child.kill());
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  const url = await vi.waitUntil(() => /listening on (http:\S+)/.exec(log)?.[1], 60_000);
  await vi.waitUntil(async () => (await fetch(`${url}/health`)).ok, 60_000);
  return {
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "dummy-openai-key" },
    generated: async () =>
      Number(/^llamacpp:tokens_predicted_total (\d+)/m.exec(await (await fetch(`${url}/metrics`)).text())[1]),
  };
}

const AGENT = `
  import OpenAI from "openai";
  import { defineHarness } from "vitest-retread";

  const parameters = { type: "object", properties: { city: { enum: CITIES } }, required: ["city"], additionalProperties: false };
  const tools = ["weather", "time"].map((name) => ({ type: "function", function: { name, description: "The " + name + " in a city", parameters } }));
  const results = { weather: "sunny", time: "noon" };
  // A model of this size calls tools only after examples.
  const example = (question, name, city) => [
    { role: "user", content: question },
    { role: "assistant", tool_calls: [{ id: name, type: "function", function: { name, arguments: JSON.stringify({ city }) } }] },
    { role: "tool", tool_call_id: name, content: results[name] },
    { role: "assistant", content: "It is " + results[name] + " in " + city + "." },
  ];

  export default (stream) => defineHarness({
    name: "travel",
    async run({ prompt }) {
      const { completions } = new OpenAI({ apiKey: process.env.OPENAI_API_KEY ?? "none" }).chat;
      const messages = [
        { role: "system", content: "You help travellers. Be kind." },
        ...example("What is the weather in Lima?", "weather", "Lima"),
        ...example("What is the time in Cairo?", "time", "Cairo"),
        { role: "user", content: prompt },
      ];
      async function ask(tool_choice) {
        const body = { model: "smollm2", messages, tools, tool_choice, parallel_tool_calls: false, temperature: 0.2, max_tokens: 40 };
        const reply = await (stream
          ? completions.stream({ ...body, stream_options: { include_usage: true } }).finalChatCompletion()
          : completions.create(body));
        const { role, content, tool_calls } = reply.choices[0].message;
        messages.push({ role, content, tool_calls });
        return { content, calls: tool_calls ?? [] };
      }
      const { calls } = await ask("required");
      for (const { id, function: { name } } of calls) messages.push({ role: "tool", tool_call_id: id, content: results[name] });
      return (await ask("none")).content;
    },
  });`;

/** A project with one case for each city, recorded against the model. */
export async function recordTravelAgent(model, { cities, stream }) {
  const project = createProject({
    "agent.ts": AGENT.replace("CITIES", JSON.stringify([...cities, "Lima", "Cairo"])),
    "travel.bench-case.ts": `
      import { expect } from "vitest";
      import { benchCase } from "vitest-retread";
      import agent from "./agent.ts";
      for (const city of ${JSON.stringify(cities)}) {
        benchCase(city.toLowerCase(), { harness: agent(${stream}), timeoutSec: 600, prompt: "What is the weather in " + city + "?" }, ({ trajectory }) => {
          expect(trajectory.steps).toHaveLength(2);
          expect(trajectory.toolCalls).toHaveLength(1);
        });
      }`,
  });
  const { exitCode, output } = await project.retread(["record"], model.env);
  expect(exitCode, output).toBe(0);
  return project;
}
