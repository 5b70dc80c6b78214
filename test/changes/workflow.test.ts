import { readdirSync, renameSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { createProject } from "../support/project.ts";

const cases = `
  import { readFileSync } from "node:fs";
  import { benchCase, defineHarness } from "vitest-retread";
  const harness = defineHarness({
    name: "shop",
    async run({ prompt }) {
      const messages = [{ role: "system", content: readFileSync("prompt.txt", "utf8") }, { role: "user", content: prompt }];
      for (;;) {
        const body = JSON.stringify({ model: "scripted", messages, tools: [{ type: "function", function: { name: "get_order" } }] });
        const response = await fetch("http://127.0.0.1:9/v1/chat/completions", { method: "POST", body });
        const { message } = (await response.json()).choices[0];
        if (!message.tool_calls) return message.content;
        const content = process.env.BROKEN === prompt ? "<b>500</b>" : "shipped";
        messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content });
      }
    },
  });
  const script = [{ toolCalls: [{ name: "get_order", args: {} }] }, "Done"];
  for (const id of ["a", "b", "c", "d", "e"]) benchCase(id, { harness, prompt: id, script });`;

test("two branches accept their edits and merge, a broken tool still shows, and prune removes what is not needed", async () => {
  const project = createProject({
    "shop.bench-case.ts": cases,
    "prompt.txt": "Be kind.\nSell shoes.\nGive no refund.\n",
    ".gitignore": "node_modules\n.retread\n*.xml\n",
  });
  const env = { PATH: process.env.PATH, HOME: project.root };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = async (...args) =>
    (await execa("git", [...identity, ...args], { cwd: project.root, env, extendEnv: false })).stdout;
  const commit = () => git("add", "-A").then(() => git("commit", "-m", "Edit"));
  expect((await project.vitest([], { RETREAD_MODE: "record" })).exitCode).toBe(0);
  await git("init", "-b", "main").then(commit);
  await git("branch", "other");

  project.edit("prompt.txt", "kind", "brief");
  const failed = await project.vitest(["--reporter=default", "--reporter=junit", "--outputFile=j.xml"], {
    BROKEN: "d",
  });
  const { changes } = project.report().summary;
  expect(changes).toMatchObject([
    { where: "the system prompt", diff: "- Be kind.\n+ Be brief.", cases: ["a", "b", "c", "d", "e"] },
    { where: "the result of get_order", diff: "- shipped\n+ <b>500</b>", cases: ["d"] },
  ]);
  expect(failed.exitCode).toBe(1);
  expect(failed.output).toContain("2 changes: the system prompt (5 cases), the result of get_order (1 case)");
  expect(failed.output).toContain(`See change ${changes[0].id} (the system prompt) in Retread's summary.`);
  expect(failed.output).toMatch(/Next {2}npx retread accept\n/);
  expect(failed.output.match(/(?<=FAIL .*> ).*/g)).toEqual(["a", "d"]);
  expect(project.read("j.xml").match(/<failure /g)).toHaveLength(5);
  expect(project.report().cases[4].message).toContain("+ Be brief.");
  expect(project.read(".retread/report.md")).toContain("- Be kind.\n+ Be brief.");

  const accepted = await project.retread(["accept", "--json"], { BROKEN: "d" });
  expect(JSON.parse(accepted.stdout)).toMatchObject({ accepted: [changes[0]], left: [changes[1]] });
  expect(await git("status", "--porcelain")).toBe(" M prompt.txt\n?? cassettes/accepted/");
  await commit();
  await git("switch", "other");
  project.edit("prompt.txt", "no refund", "one refund");
  expect((await project.retread(["accept"])).exitCode).toBe(0);
  await commit();
  await git("merge", "main");

  const merged = await project.vitest([], { CI: "1" });
  expect(merged.exitCode, merged.output).toBe(0);
  expect(project.report().summary).toMatchObject({ passed: 5, stale: 5, changes: [], warnings: [] });
  for (const report of [merged.output, project.read(".retread/report.md")]) expect(report).toContain("5 stale");

  project.edit("prompt.txt", "brief", "kind");
  expect((await project.vitest()).output).toMatch(
    /No recording needs the acceptance cassettes\/accepted\/system-prompt/,
  );
  expect((await project.retread(["prune", "--delete"])).output).toContain("Deleted 1 unneeded acceptance.");
  const [left, ...more] = readdirSync(project.path("cassettes/accepted"));
  expect([project.json(`cassettes/accepted/${left}`).diff, more]).toEqual([
    ["- Give no refund.", "+ Give one refund."],
    [],
  ]);

  const unknown = await project.retread(["accept", changes[0].id], { BROKEN: "d" });
  expect([unknown.exitCode, unknown.output]).toEqual([2, expect.stringContaining(`found: ${changes[1].id}`)]);
  expect((await project.retread(["accept", changes[1].id], { BROKEN: "d" })).output).toMatch(
    /^Accepted \w+, the result/,
  );
}, 240_000);

test("for a renamed case, the next step moves its cassette", async () => {
  const project = createProject({ "shop.bench-case.ts": cases, "prompt.txt": "Be kind." });
  project.edit(
    "shop.bench-case.ts",
    "prompt: id, script",
    "prompt: `Order ${id[0]}`, script: process.env.SCRIPT && script",
  );
  expect((await project.vitest([], { RETREAD_MODE: "record", SCRIPT: "1" })).exitCode).toBe(0);
  project.edit("shop.bench-case.ts", '"c", "d", "e"', '"c2", "f"');
  expect((await project.vitest()).output).toMatch(/Next {2}mv cassettes\/c.json cassettes\/c2.json\n/);
  renameSync(project.path("cassettes/c.json"), project.path("cassettes/c2.json"));
  expect((await project.vitest(["-t", "c2"])).exitCode).toBe(0);
}, 120_000);
