/** The files of a throwaway project's agent. It speaks Chat Completions through plain `fetch`, which loads fastest. */
export const agentFiles = {
  "tools.ts": `
    import { writeFileSync } from "node:fs";
    import { join } from "node:path";
    export function write(workspace, { path, content }) {
      writeFileSync(join(workspace, path), content);
      return "ok";
    }`,
  "agent.ts": `
    import { defineHarness } from "vitest-retread";
    import { write } from "./tools.ts";
    export const agentWith = (system, name = "agent") => defineHarness({
      name,
      async run({ prompt, workspace }) {
        const messages = [{ role: "system", content: system }, { role: "user", content: prompt }];
        for (;;) {
          const response = await fetch((process.env.OPENAI_BASE_URL ?? "http://127.0.0.1:9/v1") + "/chat/completions", {
            method: "POST",
            headers: { "content-type": "application/json" },
            body: JSON.stringify({ model: "small", messages }),
          });
          if (!response.ok) throw new Error("The model answered " + response.status);
          const { message } = (await response.json()).choices[0];
          if (!message.tool_calls) return message.content;
          messages.push(message);
          for (const { id, function: call } of message.tool_calls) {
            messages.push({ role: "tool", tool_call_id: id, content: write(workspace, JSON.parse(call.arguments)) });
          }
        }
      },
    });
    export const agent = agentWith("Be brief.");`,
};

/** A case file. `writes` is a scripted model that writes `out.txt` and answers "done". */
export const caseFile = (cases) => `
  import { afterEach, describe, expect, test } from "vitest";
  import { benchCase, defineHarness, verify } from "vitest-retread";
  import { agent, agentWith } from "./agent.ts";
  const writes = [{ toolCalls: [{ name: "write", args: { path: "out.txt", content: "hello" } }] }, "done"];
  const task = { harness: agent, prompt: "Go", script: writes };
  ${cases}`;

/** The last run's cases, by name. */
export function casesOf(project) {
  const { cases } = project.report();
  return Object.fromEntries(cases.map((each) => [each.variant ? `${each.id} [${each.variant}]` : each.id, each]));
}

export function fieldOf(project, read) {
  return Object.fromEntries(Object.entries(casesOf(project)).map(([name, each]) => [name, read(each)]));
}

export const statuses = (project) => fieldOf(project, ({ status }) => status);
