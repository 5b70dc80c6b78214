import { createProject } from "../support/project.ts";
import { UNRULY } from "./reports.ts";

/** A project whose scripted model answers with `UNRULY`, and whose cases quote that reply in each way they can fail. */
export const unrulyProject = () =>
  createProject({
    "reply.json": JSON.stringify(UNRULY),
    "unruly.bench-case.ts": `
      import { expect } from "vitest";
      import { benchCase, defineHarness, verify } from "vitest-retread";
      import reply from "./reply.json";

      async function ask(messages) {
        const body = JSON.stringify({ model: "scripted", messages });
        const response = await fetch("http://localhost/v1/chat/completions", { method: "POST", body });
        return (await response.json()).choices[0].message;
      }
      async function run({ prompt }) {
        const user = { role: "user", content: prompt };
        const first = await ask([user]);
        const result = { role: "tool", tool_call_id: first.tool_calls[0].id, content: reply };
        return (await ask([user, first, result])).content;
      }
      const options = {
        harness: defineHarness({ name: "echo", run }),
        prompt: "Speak",
        script: [{ toolCalls: [{ name: "say", args: { text: reply } }] }, reply],
      };
      const crashing = defineHarness({ name: "crash", run: async (context) => { throw new Error(await run(context)); } });

      benchCase("passes", options);
      benchCase("equality", options, ({ trajectory }) => expect(trajectory.finalResponse).toBe("polite"));
      benchCase("soft", options, ({ trajectory }) => expect.soft(trajectory.toolCalls[0].args).toEqual({ text: "" }));
      benchCase("matcher", options, ({ trajectory }) => expect(trajectory).toCallTool("say", { text: "polite" }));
      benchCase("verifier", options, ({ trajectory }) =>
        verify.compiled(trajectory, { command: ["node", "-e", "console.log(process.argv[1]); process.exit(1)", reply] }));
      benchCase("crash", { ...options, harness: crashing });`,
  });
