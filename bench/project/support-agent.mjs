import { post } from "./ask.mjs";

const POLICY = Array.from(
  { length: 80 },
  (_, rule) => `Rule ${rule}: confirm the booking before you change its cabin.`,
);
const TOOLS = [{ type: "function", function: { name: "look_up", parameters: { type: "object" } } }];

export const lookUp = ({ page }, note = "") =>
  JSON.stringify(
    Array.from({ length: 12 }, (_, row) => ({ flight: `HAT${page}${row}`, date: "2024-05-15", price: 90 + row, note })),
  );

async function complete(body) {
  const response = await post(body);
  return response.ok ? (await response.json()).choices[0].message : complete(body);
}

/** Answers one turn, with as many tool calls as the model makes. With EDITED set, one rule is another. */
export async function answer(messages, tool = async (args) => lookUp(args)) {
  const rules = [...POLICY, process.env.EDITED ? "Be brief." : "Be kind."].join("\n");
  for (;;) {
    const message = await complete({ messages: [{ role: "system", content: rules }, ...messages], tools: TOOLS });
    messages.push(message);
    if (!message.tool_calls) return message.content;
    for (const { id, function: call } of message.tool_calls)
      messages.push({ role: "tool", tool_call_id: id, content: await tool(JSON.parse(call.arguments)) });
  }
}

export const modelNamed = (model) => async (content) =>
  (await complete({ model, messages: [{ role: "user", content }] })).content;
