import { once } from "node:events";
import http from "node:http";
import { json } from "node:stream/consumers";

export const toItems = (message) => [message];

export function connect({ baseURL, system }) {
  return async (history, headers, receive) => {
    const sent = http.request(`${baseURL}/v1/chat/completions`, {
      method: "POST",
      headers: { ...headers, "content-type": "application/json" },
    });
    sent.end(JSON.stringify({ model: "gpt-4o", messages: [{ role: "system", content: system }, ...history] }));
    const [response] = await once(sent, "response");
    const { message } = (await json(response)).choices[0];
    receive(message.content, message.tool_calls?.map((call) => call.function.arguments).join(""));
  };
}
