// logs/session.jsonl is a scripted session in Pi's log format. To read it: npx retread inspect logs/session.jsonl
import { expect } from "vitest";
import { benchCase, defineHarness, verify } from "vitest-retread";
import { runAgent } from "../coding-agent/agent.ts";

const replay = { log: "logs/session.jsonl" };

// With no harness, the checks run on the log itself.
benchCase("log-analysis", { replay }, ({ trajectory }) => {
  expect(trajectory.toolCalls.map((call) => call.name)).toEqual(["read_file", "write_file"]);
  expect(trajectory).toHaveNoToolErrors();
});

const coder = defineHarness({
  name: "coder",
  run: ({ prompt, workspace, signal }) => runAgent(prompt, { cwd: workspace, signal }),
});

// With one, the log's replies are served to it and its tools really run, so the result can be tested.
benchCase(
  "log-rerun",
  { harness: coder, prompt: "The tests fail. Fix sum.js.", workspaceTemplate: "../../fixtures/sum", replay },
  ({ trajectory }) => verify.compiled(trajectory, { command: ["node", "--test"] }),
);
