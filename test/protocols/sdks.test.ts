import OpenAI from "openai";
import { afterEach, expect, test, vi } from "vitest";
import { answer, keys, script, sdks } from "../sdks/conversation.ts";
import { startProvider } from "../support/provider.ts";

afterEach(() => {
  vi.unstubAllEnvs();
});

test.for(sdks)("%s runs its tool loop on written replies, and its requests read back", async (sdk) => {
  let request;
  const provider = await startProvider([script[0], (sent) => ((request = sent), script[1])]);
  for (const [name, value] of Object.entries({ ...provider.env, ...keys })) vi.stubEnv(name, value);
  const { agent } = await import(`../sdks/agents/${sdk}.ts`);

  for (const stream of [false, true]) {
    provider.restart();
    expect(await agent("Weather?", stream)).toBe(answer);
    expect(request).toMatchObject({ stream, system: "You report the weather.", tools: [{ name: "get_weather" }] });
    expect(request.turns.filter(({ role }) => role === "tool")).toMatchObject([
      { id: "call_1_1", result: "Sunny in Zürich" },
      { id: "call_1_2", result: "Sunny in 東京" },
    ]);
    if (request.previousId) continue;
    expect(request.turns).toContainEqual({ role: "user", text: "Weather?" });
    expect(request.turns.flatMap((turn) => turn.toolCalls ?? [])).toMatchObject(script[0].toolCalls);
  }
});

test("the OpenAI SDK reads a streamed call to a custom tool, and a reply cut at the token limit", async () => {
  const patch = "*** Begin Patch\n*** End Patch";
  const provider = await startProvider([
    { toolCalls: [{ name: "apply_patch", args: patch }] },
    { text: "Half", finishReason: "length" },
  ]);
  const client = new OpenAI({ baseURL: provider.env.OPENAI_BASE_URL, apiKey: "dummy" });
  const ask = () =>
    client.responses
      .stream({ model: "m", input: "Go", tools: [{ type: "custom", name: "apply_patch" }] })
      .finalResponse();

  expect((await ask()).output).toMatchObject([{ type: "custom_tool_call", name: "apply_patch", input: patch }]);
  expect(await ask()).toMatchObject({ status: "incomplete", incomplete_details: { reason: "max_output_tokens" } });
});
