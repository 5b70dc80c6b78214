import { expect } from "vitest";
import { benchCase, commandHarness, verify } from "vitest-retread";

const notesAgent = commandHarness({
  command: ["python3", "./agent.py"],
  isToolError: (result) => String(result).startsWith("Error:"),
});

// cassettes/sort-notes.json was recorded from this scripted model, so the example needs no key.
const script = [
  { toolCalls: [{ name: "read_file", args: { path: "shopping.txt" } }] },
  { toolCalls: [{ name: "write_file", args: { path: "shopping.txt", content: "apples\nfigs\npears\n" } }] },
  "The list is sorted.",
];

benchCase(
  "sort-notes",
  { harness: notesAgent, prompt: "Sort shopping.txt.", workspaceTemplate: "../../fixtures/notes", script },
  async ({ trajectory }) => {
    expect(trajectory).toCallTool("write_file", { path: "shopping.txt" });
    await verify.compiled(trajectory, { command: ["sort", "-c", "shopping.txt"] });
  },
);
