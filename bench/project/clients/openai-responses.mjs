import OpenAI from "openai";

export function toItems({ role, content, tool_calls: calls, tool_call_id: id }) {
  if (role === "tool") return [{ type: "function_call_output", call_id: id, output: content }];
  const made = (calls ?? []).map((call) => ({ type: "function_call", call_id: call.id, ...call.function }));
  return content ? [{ role, content }, ...made] : made;
}

export function connect({ baseURL, system, stream }) {
  const client = new OpenAI({ baseURL: `${baseURL}/v1`, apiKey: "dummy", maxRetries: 0 });
  return async (input, headers, receive) => {
    /** @type {any} */
    const reply = await client.responses.create({ model: "gpt-5", instructions: system, input, stream }, { headers });
    if (!stream) return receive(reply.output_text, reply.output.map((item) => item.arguments ?? "").join(""));
    for await (const { type, delta } of reply) {
      if (type === "response.output_text.delta") receive(delta);
      else receive("", delta);
    }
  };
}
