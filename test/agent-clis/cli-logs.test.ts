import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { binOf, recording, validateAtif } from "./support.ts";

const use = (name, args) => ({ toolCalls: [{ name, args }] });
const COMMAND = "cp note.txt out.txt && cat note.txt";

/** Starts a sub-agent that inherits the conversation, and waits for it. */
function codexModel({ turns }) {
  const childStart = turns.findIndex((turn) => turn.role === "user" && turn.text === "Copy the note");
  const results = turns.slice(childStart + 1).filter((turn) => turn.role === "tool");
  if (childStart >= 0) return results.length === 0 ? use("exec_command", { cmd: COMMAND }) : "Copied.";
  if (results.length === 0) return use("exec_command", { cmd: "true" });
  if (results.length === 1) return use("spawn_agent", { message: "Copy the note", fork_context: true });
  return results.length === 2 ? use("wait_agent", { targets: [JSON.parse(results[1].result).agent_id] }) : "All done.";
}

const CLIS = [
  {
    name: "pi",
    adapter: "pi",
    log: "**/.pi/agent/sessions/*/*.jsonl",
    agents: 1,
    script: [use("bash", { command: COMMAND }), "All done."],
  },
  {
    name: "codex",
    adapter: "codex",
    options: 'model: "scripted", config: { features: { multi_agent: true } }',
    log: "**/.codex/sessions/**/*.jsonl",
    agents: 2,
    script: codexModel,
  },
  {
    name: "claude-code",
    adapter: "claudeCode",
    log: "**/.claude/projects/*/*.jsonl",
    agents: 2,
    script: [
      use("Agent", {
        description: "Copy",
        prompt: "Copy the note",
        subagent_type: "general-purpose",
        run_in_background: false,
      }),
      use("Bash", { command: COMMAND }),
      "Copied.",
      "All done.",
    ],
  },
];

test.each(CLIS)(
  "a log that $name wrote agrees with the wire, converts to valid ATIF, and re-runs it",
  async ({ name, adapter, options = "", log, agents, script }) => {
    const project = createProject({ "template/note.txt": "first", "changed/note.txt": "second" });
    const writeCases = (cases) =>
      project.write(
        "log.bench-case.ts",
        `import { cpSync, readFileSync } from "node:fs";
      import { expect } from "vitest";
      import { benchCase } from "vitest-retread";
      import { ${adapter} } from "vitest-retread/harnesses";
      const options = { harness: ${adapter}({ bin: ${binOf(name)}, ${options} }), prompt: "Do it", workspaceTemplate: "template" };
      ${cases}`,
      );
    writeCases(`
    benchCase("original", { ...options, checkReplay: false }, ({ trajectory }) => {
      cpSync(trajectory.workspace + "/..", "kept", { recursive: true });
    });`);
    const provider = await startProvider(script);
    const original = await project.vitest([], recording(provider));
    expect(original.exitCode, original.output).toBe(0);
    const [{ usage, steps, toolCalls }] = project.report().cases[0].trials;
    provider.stop();

    const [file] = globSync(`kept/${log}`, { cwd: project.root, dot: true }).sort();
    const { stdout: atif } = await project.retread(["inspect", file, "--atif"]);
    expect(await validateAtif(atif)).toContain("Trajectory is valid");
    expect(await validateAtif(atif.replace(/"step_id": ?1\b/, '"step_id": 7'))).toContain("validation failed");

    writeCases(`
    const replay = { log: ${JSON.stringify(file)} };
    benchCase("analysis", { replay }, ({ trajectory }) => expect(trajectory.agents).toHaveLength(${agents}));
    benchCase("again", { ...options, replay }, ({ trajectory }) => {
      expect(readFileSync(trajectory.workspace + "/out.txt", "utf8")).toBe("first");
    });
    benchCase("other-files", { ...options, replay, workspaceTemplate: "changed" });`);
    const { output } = await project.vitest();
    const cases = Object.fromEntries(project.report().cases.map((result) => [result.id, result]));
    for (const id of ["analysis", "again"])
      expect(cases[id], output).toMatchObject({ status: "passed", trials: [{ usage, steps, toolCalls }] });
    expect(cases["other-files"]).toMatchObject({
      failureClass: "divergence",
      message: expect.stringContaining("second"),
    });
  },
);
