import { expect, onTestFinished, test, vi } from "vitest";
import { createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { tools } from "./scripts.ts";
import { PRELUDE, recording } from "./support.ts";

test("editing a dsh plugin reruns its case in watch mode, diverges, and runs in ablate", async () => {
  const provider = await startProvider([tools.dsh.write("a.txt", "tabs"), "Written."]);
  const project = createProject({
    "house-style.js": `
      export const inject = ["systemPrompt"];
      export function apply(ctx) {
        ctx.systemPrompt.section({ name: "house-style", order: 10, text: "Indent with tabs." });
      }`,
    "persona.yml": "- id: system-prompt\n  config: { persona: You are terse. }\n",
    "a.bench-case.ts": `${PRELUDE}
      const harness = cli("dsh", { plugins: ["./house-style.js"], patches: ["persona.yml"], model: "deepseek-v4-pro" });
      benchCase("styled", { harness, prompt: "Write a.txt." }, ({ trajectory }) => {
        expect(readFileSync(trajectory.workspace + "/a.txt", "utf8")).toBe("tabs");
      });`,
  });
  const recorded = await project.vitest([], recording(provider));
  expect(recorded.exitCode, recorded.output).toBe(0);
  const { model, messages } = JSON.parse(provider.requests[0].body);
  expect(model).toBe("deepseek-v4-pro");
  expect(messages[0].content).toMatch(/You are terse\.\s+Indent with tabs\./);
  provider.stop();

  const watcher = project.spawn(project.vitestBin, ["--watch", "--project", "agent-evals"]);
  onTestFinished(() => void watcher.kill());
  let output = "";
  watcher.all.on("data", (chunk) => (output += chunk));
  await vi.waitFor(() => expect(output).toMatch(/PASS +Waiting for file changes/), 60_000);
  project.edit("house-style.js", "tabs", "spaces");
  await vi.waitFor(() => expect(output).toMatch(/FAIL +Tests failed/), 60_000);
  watcher.kill();
  await watcher;
  expect(output).toContain("Indent with spaces.");
  expect(project.report().cases[0].failureClass).toBe("divergence");

  const ablated = await project.vitest([], { RETREAD_MODE: "ablate" });
  expect(ablated.exitCode, ablated.output).toBe(0);
  expect(project.report().cases[0].trials[0].offPolicy).toEqual({ fromStep: 1, requestCharsDelta: expect.any(Number) });
});
