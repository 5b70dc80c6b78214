import { readFileSync } from "node:fs";

export const settings = JSON.parse(readFileSync(new URL("../settings.json", import.meta.url), "utf8"));

export function post(body) {
  return fetch(`${settings.url}/v1/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "gpt-4o", ...body }),
  });
}

/** The smallest agent: one model call, with no SDK to load. */
export async function ask(content) {
  const response = await post({ messages: [{ role: "user", content }] });
  return (await response.json()).choices[0].message.content;
}
