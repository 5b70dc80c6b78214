import { defineHarness } from "vitest-retread";
import { runAgent } from "../coding-agent/agent.ts";

export const coder = defineHarness({
  name: "coder",
  run: ({ prompt, workspace, signal }) => runAgent(prompt, { cwd: workspace, signal }),
});

/** A scripted reply that writes one file. */
export const write = (path: string, content: string) => ({
  toolCalls: [{ name: "write_file", args: { path, content } }],
});

export const workingSlug = `export function slug(title) {
  return title.toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "";
}
`;
