import { cpSync } from "node:fs";
import { release, version } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { pythonBin } from "./clis.mjs";
import { recording } from "./support.ts";

const use = (name, args) => ({ toolCalls: [{ name, args }] });
const framework = (name, file, model, delivery) => ({
  name: `${name} (${model}, ${delivery})`,
  options: JSON.stringify({
    command: [pythonBin("python"), join(import.meta.dirname, "python", file), model, delivery],
  }),
  tool: "read_note",
  script: [use("read_note", { name: "note.txt" }), "The door code is blue."],
});

const AGENTS = [
  framework("pydantic-ai", "pydantic_ai_agent.py", "openai-chat:gpt-4o", "json"),
  framework("pydantic-ai", "pydantic_ai_agent.py", "openai-responses:gpt-4o", "stream"),
  framework("pydantic-ai", "pydantic_ai_agent.py", "anthropic:claude-sonnet-4-5", "stream"),
  framework("LangGraph", "langgraph_agent.py", "gpt-4o", "json"),
  framework("LangGraph", "langgraph_agent.py", "gpt-4o", "stream"),
  {
    name: "mini-swe-agent",
    options: String.raw`{
      command: [${JSON.stringify(pythonBin("mini"))}, "--yolo", "--exit-immediately", "--model", "openai/gpt-4o", "--task"],
      env: { MSWEA_CONFIGURED: "true", MSWEA_COST_TRACKING: "ignore_errors", LITELLM_LOCAL_MODEL_COST_MAP: "True" },
      volatile: [/<system_information>[^<]*/],
    }`,
    tool: "bash",
    script: [
      use("bash", { command: "cat note.txt" }),
      use("bash", { command: "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" }),
    ],
  },
];

test.each(AGENTS)(
  "$name records, replays elsewhere, and diverges when a tool's result changes",
  async ({ options, tool, script }) => {
    const provider = await startProvider(script);
    const recorder = createProject({
      "template/note.txt": "The code is blue",
      "note.bench-case.ts": `
      import { expect } from "vitest";
      import { benchCase, commandHarness } from "vitest-retread";
      const harness = commandHarness(${options});
      benchCase("note", { harness, prompt: "What is the door code?", workspaceTemplate: "./template" }, ({ trajectory }) => {
        expect(trajectory.toolCalls[0]).toMatchObject({ name: "${tool}", result: expect.stringContaining("The code is") });
      });`,
    });
    const recorded = await recorder.vitest([], recording(provider));
    expect(recorded.exitCode, recorded.output).toBe(0);
    expect(provider.requests).toHaveLength(2);

    const project = createProject();
    cpSync(recorder.root, project.root, { recursive: true, filter: (path) => !/node_modules|\.retread/.test(path) });
    project.write(
      "cassettes/note.json",
      project.read("cassettes/note.json").replace(`${release()} ${version()}`, "5.15.0 #1 SMP"),
    );
    const replayed = await project.vitest([], { CI: "1" });
    expect(replayed.exitCode, replayed.output).toBe(0);
    expect(project.report().summary).toMatchObject({ passed: 1, tokensSpent: 0 });

    project.edit("template/note.txt", "blue", "green");
    const changed = await project.vitest([], { CI: "1" });
    expect(changed.exitCode).toBe(1);
    expect(changed.output).toMatch(/^\s*\+.*The code is green/m);
    expect(provider.requests).toHaveLength(2);
  },
);
