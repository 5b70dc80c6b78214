import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { config, createProject } from "../support/project.ts";
import { startServer } from "../support/server.ts";

const AGENT = `
  import { defineHarness } from "vitest-retread";

  export const agentOf = (finish = (answer) => answer) => defineHarness({
    name: "asker",
    async run({ prompt }) {
      const response = await fetch((process.env.PROVIDER ?? "http://127.0.0.1:9") + "/v1/chat/completions", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ model: "house-model", messages: [{ role: "user", content: prompt }] }),
      });
      return finish((await response.json()).choices[0].message.content) + (process.env.SUFFIX ?? "");
    },
  });`;

/** A case file. Each case asks its own id, and passes when the answer starts with "yes". */
export const caseFile = (cases) => `
  import { expect } from "vitest";
  import { benchCase } from "vitest-retread";
  import { agentOf } from "./agent.ts";

  const check = ({ trajectory }) => expect(trajectory.finalResponse).toMatch(/^yes/);
  ${Object.entries(cases)
    .map(
      ([id, options]) =>
        `benchCase(${JSON.stringify(id)}, { harness: agentOf(), prompt: ${JSON.stringify(id)}, ${String(options)} }, check);`,
    )
    .join("\n")}`;

/** A project whose agent makes one call, of 100 tokens, to a loopback provider that says `answer(prompt)`. */
export async function createSuite(files, { answer = () => "yes", options = "" } = {}) {
  const asked = [];
  const server = await startServer(async ({ body }, response) => {
    const prompt = JSON.parse(body).messages[0].content;
    asked.push(prompt);
    const message = { role: "assistant", content: await Promise.resolve(answer(prompt)) };
    const usage = { prompt_tokens: 90, completion_tokens: 10 };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({ model: "house-model", choices: [{ index: 0, message, finish_reason: "stop" }], usage }),
    );
  });
  const project = createProject({ "agent.ts": AGENT, "vitest.config.ts": config(options), ...files });
  const env = { PROVIDER: server.url };
  return {
    ...project,
    asked,
    env,
    retread: (args, more) => project.retread(args, { ...env, ...more }),
    /** The text of every file under a folder, by its path from there. */
    filesIn(folder) {
      const top = project.path(folder);
      const entries = existsSync(top) ? readdirSync(top, { recursive: true, withFileTypes: true }) : [];
      const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
      return Object.fromEntries(paths.map((path) => [relative(top, path), readFileSync(path, "utf8")]));
    },
  };
}
