import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { answer, keys, script, sdks } from "./conversation.ts";

const caseFile = (sdk) => `
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";
  import { agent } from "./agents/${sdk}.ts";

  const harness = defineHarness({ name: "${sdk}", run: ({ prompt, input }) => agent(prompt, input.stream) });

  for (const stream of [false, true]) {
    benchCase("${sdk}-" + (stream ? "streamed" : "json"), { harness, prompt: "Weather?", input: { stream } }, ({ trajectory }) => {
      expect(trajectory.finalResponse).toBe(${JSON.stringify(answer)});
      expect(trajectory.steps).toMatchObject([{ reasoning: "There are two cities to look up.", text: "Let me check." }, {}]);
      expect(trajectory.agents).toHaveLength(1);
      expect(trajectory.toolCalls).toMatchObject([
        { name: "get_weather", args: { city: "Zürich" }, result: "Sunny in Zürich", status: "answered" },
        { name: "get_weather", args: { city: "東京" }, result: "Sunny in 東京", status: "answered" },
      ]);
      expect(trajectory.usage).toMatchObject({ inputTokens: 250, outputTokens: 42, cacheReadTokens: 40, reasoningTokens: 8 });
    });
  }`;

test(
  "agents on each SDK record, replay without a key, and diverge when a tool's result changes",
  { timeout: 300_000 },
  async () => {
    const provider = await startProvider(({ turns }) => script[turns.at(-1).role === "tool" ? 1 : 0]);
    const project = createProject(Object.fromEntries(sdks.map((sdk) => [`${sdk}.bench-case.ts`, caseFile(sdk)])));
    cpSync(join(import.meta.dirname, "agents"), project.path("agents"), { recursive: true });
    const cases = sdks.length * 2;
    const run = (env) => project.vitest(["--maxWorkers=1"], { ...provider.env, ...env });

    const recorded = await run({ ...keys, RETREAD_MODE: "record" });
    expect(recorded.exitCode, recorded.output).toBe(0);
    expect(provider.requests).toHaveLength(cases * 2);
    for (const { trials } of project.report().cases) {
      for (const key of Object.values(keys)) expect(project.read(trials[0].cassette)).not.toContain(key);
    }

    const replayed = await run({ CI: "1" });
    expect(replayed.exitCode, replayed.output).toBe(0);
    expect(project.report().summary).toMatchObject({ passed: cases, tokensSpent: 0 });

    const changed = await run({ WEATHER: "Rain" });
    expect(changed.exitCode, changed.output).toBe(1);
    expect(project.report().summary.failureClasses).toEqual({ divergence: cases });
    expect(provider.requests).toHaveLength(cases * 2);
  },
);
