import { expect } from "vitest";
import { benchCase, defineHarness, verify } from "vitest-retread";
import { runAgent } from "./agent.ts";

const coder = defineHarness({
  name: "coder",
  run: ({ prompt, workspace, signal }) => runAgent(prompt, { cwd: workspace, signal }),
  isToolError: (result) => String(result).startsWith("Error:"),
});

// cassettes/fix-sum.json was recorded from this scripted model, so the example needs no key. To record a real one,
// remove `script` from the case and run: RETREAD_MODE=record npm start -- coding-agent
const fixed = "export function sum(numbers) {\n  return numbers.reduce((total, number) => total + number, 0);\n}\n";
const script = [
  { toolCalls: [{ name: "read_file", args: { path: "sum.js" } }] },
  { text: "It subtracts.", toolCalls: [{ name: "write_file", args: { path: "sum.js", content: fixed } }] },
  { toolCalls: [{ name: "shell", args: { command: "node --test --test-reporter=dot" } }] },
  "sum subtracted each number. It now adds them, and the tests pass.",
];

benchCase(
  "fix-sum",
  { harness: coder, prompt: "The tests fail. Fix sum.js.", workspaceTemplate: "../../fixtures/sum", script },
  async ({ trajectory }) => {
    expect(trajectory).toCallTool("write_file", { path: "sum.js" });
    expect(trajectory).toHaveNoToolErrors();
    await verify.compiled(trajectory, { command: ["node", "--test"] });
  },
);
