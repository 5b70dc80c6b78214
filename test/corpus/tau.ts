import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { createProject } from "../support/project.ts";
import { corpus } from "./corpus.ts";

export const workloadUrl = pathToFileURL(corpus("../tools/tau-workload.mjs")).href;

/** `tau` replays the conversation that its input names. TAMPER, as `conversation:message`, changes one tool result. */
const harness = `
  import OpenAI from "openai";
  import { defineHarness } from "vitest-retread";
  import { agent, runs } from ${JSON.stringify(workloadUrl)};

  const [tampered, message] = process.env.TAMPER?.split(":") ?? [];
  if (tampered) runs[tampered].traj[message].content += " (changed)";

  const client = new OpenAI();
  export { runs };
  export const conversationOf = (task, trial) => runs.findIndex((run) => run.task_id === task && run.trial === trial);
  export const tau = defineHarness({
    name: "tau",
    run: ({ input, trial }) => agent(client, input.conversation ?? conversationOf(input.task, trial), process.env.STREAM === "1"),
  });`;

/** One case for each of the 200 conversations. */
export const conversationCases = `
  import { expect } from "vitest";
  import { benchCase } from "vitest-retread";
  import { runs, tau } from "./tau.ts";

  runs.forEach(({ traj }, conversation) =>
    benchCase("tau-" + conversation, { harness: tau, prompt: traj[1].content, input: { conversation } }, ({ trajectory }) => {
      const wanted = traj.flatMap((message) => message.tool_calls ?? []).map((call) => [call.function.name, JSON.parse(call.function.arguments)]);
      expect(trajectory.toolCalls.map(({ name, args }) => [name, args])).toEqual(wanted);
      const results = traj.slice(0, traj.findLastIndex(({ role }) => role === "assistant")).filter(({ role }) => role === "tool");
      expect(trajectory.toolCalls.flatMap(({ result }) => result ?? [])).toEqual(results.map(({ content }) => content));
      expect(trajectory.agents).toEqual([{ name: "main" }]);
    }));`;

/** A project with the τ-bench harness in `tau.ts`. `record` runs it against a loopback provider, and stops that. */
export function createTauProject(files = { "tau.bench-case.ts": conversationCases }) {
  const project = createProject({ "tau.ts": harness, ...files });
  async function record(env = {}, args = []) {
    const { startUpstream } = await import(workloadUrl);
    const server = await startUpstream(0);
    const stop = () => server.close().closeAllConnections();
    onTestFinished(stop);
    const provider = { OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`, OPENAI_API_KEY: "dummy" };
    return project.vitest(args, { RETREAD_MODE: "record", ...provider, ...env }).finally(stop);
  }
  return { ...project, record };
}
