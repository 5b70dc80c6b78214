// A shop's support agent on the official SDK, and the harness that the YAML cases name.
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import OpenAI from "openai";
import { defineHarness } from "vitest-retread";

const ORDERS: Record<string, { status: string; total: number }> = {
  "A-100": { status: "shipped", total: 30 },
  "A-200": { status: "delivered", total: 12.5 },
};

const parameters = { type: "object", properties: { order: { type: "string" } }, required: ["order"] };
const tools: OpenAI.ChatCompletionTool[] = [
  { type: "function", function: { name: "find_order", description: "Looks an order up.", parameters } },
  { type: "function", function: { name: "refund", description: "Refunds a delivered order.", parameters } },
];

async function runTool(name: string, order: string, workspace: string): Promise<string> {
  const found = ORDERS[order];
  if (!found) return `Error: there is no order ${order}.`;
  if (name === "find_order") return JSON.stringify(found);
  if (found.status !== "delivered") return `Error: ${order} has not been delivered.`;
  await appendFile(join(workspace, "refunds.csv"), `${order},${found.total}\n`);
  return JSON.stringify({ refunded: found.total });
}

export const support = defineHarness({
  name: "support",
  isToolError: (result) => String(result).startsWith("Error:"),
  async run({ prompt, workspace, signal }) {
    const client = new OpenAI();
    const messages: OpenAI.ChatCompletionMessageParam[] = [
      { role: "system", content: "You help a shop's customers. Look an order up before you act on it." },
      { role: "user", content: prompt },
    ];
    for (;;) {
      const completion = await client.chat.completions.create({ model: "gpt-4o-mini", messages, tools }, { signal });
      const { content, tool_calls: calls } = completion.choices[0]!.message;
      if (!calls?.length) return content;
      messages.push({ role: "assistant", content, tool_calls: calls });
      for (const call of calls) {
        if (call.type !== "function") continue;
        const result = await runTool(call.function.name, JSON.parse(call.function.arguments).order, workspace);
        messages.push({ role: "tool", tool_call_id: call.id, content: result });
      }
    }
  },
});
