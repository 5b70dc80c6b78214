// An ordinary agent. The mutation test edits copies of this file as text.
import { randomBytes, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import OpenAI from "openai";

const CUSTOMER = "7d444840-9dc0-4e1c-b245-5ffdce74fad2";
const HOUR = 3_600_000;
const text = { type: "string" };
const iso = () => new Date().toISOString();
const cursor = () => `Q+/Z${randomBytes(21).toString("base64").replaceAll("/", "+")}`;
const define = (name, description) => ({
  type: "function",
  function: {
    name,
    description,
    parameters: { type: "object", properties: { reasoning: text, answer: text }, required: [] },
  },
});

export async function run({ prompt, workspace, signal, tool }) {
  const client = new OpenAI({ maxRetries: 0, defaultHeaders: { "anthropic-beta": "context-1m-2025-08-07" } });
  const ask = (body) => client.chat.completions.create(body, { signal });
  const opened = [];

  async function research(topic, delay) {
    await sleep(delay);
    const messages = [{ role: "user", content: `Research ${topic}` }];
    const reply = await ask({ model: "small", messages });
    return reply.choices[0].message.content;
  }

  async function send(method, path) {
    const headers = {
      authorization: "Bearer made-up-0123456789",
      "content-type": "application/json",
      "x-tenant": "north",
      "stripe-account": "acct_1Hq73JdK1sP09xWv",
    };
    return (await fetch(process.env.WORLD_URL + path, { method, headers })).text();
  }

  const tools = {
    invoice: () => ({
      key: randomBytes(5).toString("hex"),
      expires: new Date(Date.now() + HOUR).toISOString(),
      due: new Date(Date.now() + 30 * 24 * HOUR).toISOString().slice(0, 10),
      database: "localhost:54321",
    }),
    async clean_up() {
      const [list, backUp, wipe] = [
        ["GET", "/db"],
        ["POST", "/backup"],
        ["DELETE", "/db"],
      ];
      for (const step of [list, backUp, wipe]) await send(...step);
      return "Clean";
    },
    async settle() {
      const [approve, pay] = ["approve", "pay"].map((name) => tool(name, () => true, { replay: true }));
      for (const step of [approve, pay]) await step();
      return "Paid";
    },
    find_booking: () => ({ customer: CUSTOMER, departs: "2031-05-20T09:30:00Z", seats: 2, layover: "45ms" }),
    find_return: () => ({ returns: "2030-03-14", fare: 129.5, source: "localhost:27017", hold: "duration_ms: 900" }),
    open_ticket() {
      opened.push(randomUUID());
      return { ticket: opened.at(-1), owner: CUSTOMER, at: iso(), due: "2031-06-01T00:00:00Z" };
    },
    close_ticket: ({ ticket }) => (opened.includes(ticket) ? `Closed ${ticket}` : "No such ticket"),
    write_note({ path, text }) {
      writeFileSync(path, text);
      return `Wrote ${path}`;
    },
    run_tests: () => "ℹ tests 3\nℹ pass 3\nℹ duration_ms 41.52",
    trace: () => `trace ${randomBytes(16).toString("hex")} on worker-3, cursor ${cursor()}`,
    async weather() {
      const query = { method: "POST", body: JSON.stringify({ days: 1 }) };
      const response = await fetch(`${process.env.WORLD_URL}/weather?city=OSL`, query);
      return response.text();
    },
    async delegate() {
      const [bags, visas] = await Promise.all([research("bags", 0), research("visas", 60)]);
      return [bags, visas];
    },
  };

  const messages = [
    { role: "system", content: `You help travellers. Today is ${iso().slice(0, 10)}. Folder: ${workspace}` },
    { role: "user", content: prompt },
  ];
  const offered = Object.keys(tools).map((name) => define(name, `Runs ${name}.`));
  for (let turn = 0; turn < 10; turn++) {
    const reply = await ask({ model: "large", temperature: 0, tools: offered, messages });
    const { message } = reply.choices[0];
    messages.push(message);
    if (!message.tool_calls?.length) return message.content;
    for (const call of message.tool_calls) {
      const result = await tools[call.function.name](JSON.parse(call.function.arguments));
      const content = typeof result === "string" ? result : JSON.stringify(result);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  return "Gave up.";
}
