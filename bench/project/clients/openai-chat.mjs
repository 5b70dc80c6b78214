import OpenAI from "openai";

export const toItems = (message) => [message];

export function connect({ baseURL, system, stream }) {
  const client = new OpenAI({ baseURL: `${baseURL}/v1`, apiKey: process.env.OPENAI_API_KEY ?? "dummy", maxRetries: 0 });
  return async (history, headers, receive) => {
    const messages = [{ role: "system", content: system }, ...history];
    /** @type {any} */
    const reply = await client.chat.completions.create({ model: "gpt-4o", messages, stream }, { headers });
    const take = (part) =>
      receive(part?.content, part?.tool_calls?.map((call) => call.function.arguments ?? "").join(""));
    if (stream) for await (const chunk of reply) take(chunk.choices[0]?.delta);
    else take(reply.choices[0].message);
  };
}
