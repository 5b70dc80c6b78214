import { readFileSync } from "node:fs";
import { coder } from "../verification/coder.ts";
import { scriptedTeam } from "./script.ts";

export const specification = readFileSync(new URL("SPEC.md", import.meta.url), "utf8");

export const hiddenTests = {
  command: ["node", "hidden.test.mjs"],
  files: "../../fixtures/stats-hidden",
  score: "tests" as const,
};

export const options = {
  harness: coder,
  iterations: 3,
  checks: { name: "sum", command: ["sh", "stats.sh", "sum", "2", "3"], stdout: /^5$/ },
};

export const script = scriptedTeam({
  shell: (command) => ({ name: "shell", args: { command } }),
  write: (path, content) => ({ name: "write_file", args: { path, content } }),
});
