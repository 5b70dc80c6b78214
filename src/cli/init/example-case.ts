/** The case that `retread init` writes. It needs no key, no SDK and no network. */
export const EXAMPLE_CASE = `import { expect } from "vitest";
import { benchCase, defineHarness } from "vitest-retread";

interface Reply {
  content: string | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

const tools = [
  {
    type: "function",
    function: {
      name: "add",
      description: "Adds two numbers",
      parameters: { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } },
    },
  },
];

// A small agent to start from. Your own goes here unchanged, on any SDK.
async function calculator(prompt: string, signal: AbortSignal) {
  const messages: object[] = [{ role: "user", content: prompt }];
  for (;;) {
    const response = await fetch("http://localhost/v1/chat/completions", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: "example-model", messages, tools }),
      signal,
    });
    if (!response.ok) throw new Error(await response.text());
    const { choices } = (await response.json()) as { choices: [{ message: Reply }] };
    const reply = choices[0].message;
    if (!reply.tool_calls?.length) return reply.content;
    messages.push(reply);
    for (const call of reply.tool_calls) {
      const { a, b } = JSON.parse(call.function.arguments) as { a: number; b: number };
      messages.push({ role: "tool", tool_call_id: call.id, content: String(a + b) });
    }
  }
}

const harness = defineHarness({
  name: "calculator",
  run: ({ prompt, signal }) => calculator(prompt, signal),
});

benchCase(
  "adds-two-numbers",
  {
    harness,
    prompt: "What is 19 + 23?",
    // A scripted model answers in place of a provider. For a real one, remove \`script\` and record once:
    //   RETREAD_MODE=record npx vitest run --project agent-evals
    script: [{ toolCalls: [{ name: "add", args: { a: 19, b: 23 } }] }, "19 + 23 is 42."],
  },
  ({ trajectory }) => {
    expect(trajectory).toCallTool("add", { a: 19, b: 23 });
    expect(trajectory.toolCalls[0]?.result).toBe("42");
  },
);
`;
