import { rmSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { config, createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";

const CASES = 50;
const REPLAYS = 20;

/** Every agent opens with the same request, waits at random, makes a random id and races two sub-agents. */
const caseFile = `
  import { randomUUID } from "node:crypto";
  import { writeFileSync } from "node:fs";
  import { setTimeout as sleep } from "node:timers/promises";
  import { expect } from "vitest";
  import { benchCase, defineHarness } from "vitest-retread";

  async function loop(prompt, tools) {
    const messages = [{ role: "user", content: prompt }];
    for (;;) {
      await sleep(Math.random() * 10);
      const offered = Object.keys(tools).map((name) => ({ type: "function", function: { name } }));
      const body = JSON.stringify({ model: "m", messages, tools: offered });
      const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", { method: "POST", body });
      const { message } = (await response.json()).choices[0];
      if (!message.tool_calls?.length) return message.content;
      const [{ id, function: call }] = message.tool_calls;
      messages.push(message, { role: "tool", tool_call_id: id, content: await tools[call.name](JSON.parse(call.arguments)) });
    }
  }

  let started = 0;
  let release;
  const allStarted = new Promise((resolve) => (release = resolve));
  const harness = defineHarness({
    name: "racer",
    async run({ input, workspace }) {
      if (++started === ${CASES}) release();
      await allStarted;
      const research = (topic) => loop(topic, { look: () => topic + input });
      return loop("Start", {
        open: () => JSON.stringify({ path: workspace + "/out.txt", text: input + " " + randomUUID() }),
        delegate: async () => (await Promise.all(["bags", "visas"].map(research))).join(),
        write: ({ path, text }) => (writeFileSync(path, text), "Wrote " + text),
      });
    },
  });

  for (let number = 0; number < ${CASES}; number++) {
    benchCase.concurrent("case-" + number, { harness, prompt: "Start", input: number, timeoutSec: 60 }, ({ trajectory }) => {
      expect(trajectory.finalResponse).toMatch(new RegExp("^Wrote " + number + " "));
    });
  }`;

function model({ turns }) {
  const results = turns.filter((turn) => turn.role === "tool").map((turn) => turn.result);
  const use = (name, args) => ({ toolCalls: [{ name, args }] });
  if (turns[0].text !== "Start") return results[0] ?? use("look", { topic: turns[0].text });
  return [use("open"), use("delegate"), use("write", JSON.parse(results[0] ?? "{}")), results[2]][results.length];
}

test(`${CASES} concurrent cases give the same baseline in ${REPLAYS} replays`, { timeout: 900_000 }, async () => {
  const project = createProject({
    "many.bench-case.ts": caseFile,
    "vitest.config.ts": config(`{ test: { maxConcurrency: ${CASES} } }`),
  });
  const provider = await startProvider(model);
  const writeBaseline = async (env) => {
    rmSync(project.path("__baselines__"), { recursive: true, force: true });
    const { exitCode, output } = await project.vitest(["--bail=1"], { ...provider.env, ...env });
    expect(exitCode, output).toBe(0);
    expect(project.report().summary.passed).toBe(CASES);
    return globSync("__baselines__", { cwd: project.root }).sort().map(project.read).join("");
  };

  const recorded = await writeBaseline({ RETREAD_MODE: "record" });
  expect(new Set(recorded.match(/case-\d+/g)).size).toBe(CASES);
  expect(provider.requests).toHaveLength(CASES * 8);
  for (let replay = 1; replay <= REPLAYS; replay++) expect(await writeBaseline(), `replay ${replay}`).toBe(recorded);
  expect(provider.requests).toHaveLength(CASES * 8);
});
