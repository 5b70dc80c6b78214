// A small coding agent on the official SDK. It holds no Retread code.
import OpenAI from "openai";
import { createTools, toolDefinitions } from "./tools.ts";

const SYSTEM_PROMPT = "You are a careful engineer. Read before you edit, and run the tests before you answer.";
const MAX_STEPS = 20;

const client = new OpenAI();

export async function runAgent(task: string, { cwd, signal }: { cwd: string; signal?: AbortSignal }) {
  const tools = createTools(cwd, signal);
  const messages: OpenAI.ChatCompletionMessageParam[] = [
    { role: "system", content: SYSTEM_PROMPT },
    { role: "user", content: task },
  ];
  for (let step = 0; step < MAX_STEPS; step++) {
    const completion = await client.chat.completions.create(
      { model: "gpt-4o-mini", messages, tools: toolDefinitions },
      { signal },
    );
    const { content, tool_calls: calls } = completion.choices[0]!.message;
    if (!calls?.length) return content;
    messages.push({ role: "assistant", content, tool_calls: calls });
    for (const call of calls) {
      if (call.type !== "function") continue;
      const result = await tools(call.function.name, call.function.arguments);
      messages.push({ role: "tool", tool_call_id: call.id, content: result });
    }
  }
  throw new Error(`No answer after ${MAX_STEPS} steps.`);
}
