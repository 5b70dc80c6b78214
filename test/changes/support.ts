import { join } from "node:path";
import { writeAcceptance } from "../../src/cassette/changes/acceptances.ts";
import { startProvider } from "../support/provider.ts";
import { calls, createCase } from "../support/trial.ts";

export const SYSTEM = "You sell shoes. Be kind to the customer. Be kind to the courier.\nNever give refunds.";
export const SCRIPT = [calls("get_order"), calls("get_stock"), "Done"];
export const tool = (name, description = `Runs ${name}.`, properties = { id: {}, size: {} }) => ({
  type: "function",
  function: { name, description, parameters: { type: "object", properties } },
});

export async function post(url, body, headers = {}) {
  const init = { method: "POST", headers: { "content-type": "application/json", ...headers } };
  return (await fetch(url, { ...init, body: JSON.stringify(body) })).json();
}

/** A tool loop of which every part can be edited. A part that is a function gets the harness's context. */
export const agent =
  (url, { system = SYSTEM, order = '{"status":"shipped","items":2}', headers, reshape, ...request } = {}) =>
  async (context) => {
    const made = (part) => (typeof part === "function" ? part(context) : part);
    const messages = [
      { role: "system", content: made(system) },
      { role: "user", content: context.prompt },
    ];
    for (;;) {
      const tools = [tool("get_order"), tool("get_stock")];
      const body = { model: "scripted", tools, messages: reshape?.(messages) ?? messages, ...request };
      const { message } = (await post(`${url}/v1/chat/completions`, body, headers)).choices[0];
      if (!message.tool_calls?.length) return message.content;
      messages.push(message);
      for (const { id, function: call } of message.tool_calls)
        messages.push({ role: "tool", tool_call_id: id, content: call.name === "get_order" ? made(order) : "7 left" });
    }
  };

/** A case, recorded with `base` against a scripted provider. */
export async function recorded(base = {}, { script = SCRIPT, harness = agent, ...options } = {}) {
  const provider = await startProvider(script);
  const bench = createCase(options);
  const run = (edits = {}, mode = "replay", more = {}) =>
    bench.run(mode, harness(provider.url, { ...base, ...edits }), more);
  const { message } = await run({}, "record");
  if (message) throw new Error(message);
  const folder = join(bench.root, "cassettes/accepted");
  const accept = ({ changes }) => changes.map((change) => writeAcceptance(change, folder));
  return { ...bench, provider, run, accept, folder };
}

export const places = ({ changes = [] }) => changes.map(({ where }) => where);
