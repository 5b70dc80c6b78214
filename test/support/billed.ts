import { startServer } from "./server.ts";

export const completion = (content, usage = { prompt_tokens: 900, completion_tokens: 100 }) => ({
  model: "m",
  choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }],
  usage,
});

/** A loopback provider that bills 1,000 tokens a call. `answer` gives nothing when it has written the response itself. */
export async function startModel(answer = (_prompt, _response) => "done") {
  const asked = [];
  const server = await startServer(async ({ body }, response) => {
    asked.push(JSON.parse(body).messages[0].content);
    const content = await Promise.resolve(answer(asked.at(-1), response));
    if (content === undefined) return;
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(completion(content)));
  });
  return { ...server, asked };
}

export async function post(url, body) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.text();
}

export async function ask({ url }, content) {
  const reply = await post(`${url}/v1/chat/completions`, { model: "m", messages: [{ role: "user", content }] });
  return JSON.parse(reply).choices[0].message.content;
}
