import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, repo } from "../support/project.ts";
import { atifSchema } from "./atif-schema.ts";
import { chat, dsh, jsonl } from "./samples.ts";

const d = dsh();
const rows = Array.from({ length: 14 }, (_, index) => `row ${index + 1}`).join("\n");
const files = {
  "session.jsonl": `${jsonl(
    d.session(
      {},
      d.user("Count"),
      d.reply("", ["a", "subagent", { prompt: "Read" }], ["b", "bash", {}]),
      d.result("a", rows),
      d.result("b", "denied", true),
      d.reply("Fourteen."),
    ),
  )}{"type":`,
  "session.1.jsonl": jsonl(
    d.session({ id: "kid", parentSession: "root", origin: "subagent" }, d.user("Read"), d.reply("Read it.")),
  ),
};

test("prints a transcript", async () => {
  const project = createProject(files);
  const { stdout, exitCode } = await project.retread(["inspect", "session.jsonl"]);
  expect(exitCode).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "User
      │ Count

    Step 1 · main · deepseek-v4-flash · 100 tokens in (40 cached), 7 out · tool-calls
      reasoning
      │ Hm.
      → subagent {"prompt":"Read"}
      ← ok
      │ row 1
      │ row 2
      │ row 3
      │ row 4
      │ row 5
      │ row 6
      │ row 7
      │ row 8
      │ row 9
      │ row 10
      │ row 11
      │ row 12
      … 2 more lines (--full shows all)
      → bash {}
      ← error
      │ denied

        User
          │ Read

        Step 2 · subagent (under main) · deepseek-v4-flash · 100 tokens in (40 cached), 7 out · stop
          reasoning
          │ Hm.
          reply
          │ Read it.

    Step 3 · main · deepseek-v4-flash · 100 tokens in (40 cached), 7 out · stop
      reasoning
      │ Hm.
      reply
      │ Fourteen.

    3 steps by 2 agents · 2 tool calls (1 error) · 300 tokens in (120 cached), 21 out
    Note: session.jsonl: the last line (15) is torn, and was left out."
  `);
  expect((await project.retread(["inspect", "session.jsonl", "--full"])).stdout).toContain("  │ row 14\n");
});

test("prints the Trajectory, or ATIF", async () => {
  const project = createProject(files);
  const inspect = (...flags) => project.retread(["inspect", "session.jsonl", ...flags]);
  const [json, atif, both] = await Promise.all([inspect("--json"), inspect("--atif"), inspect("--json", "--atif")]);
  expect(JSON.parse(json.stdout)).toMatchObject({
    finalResponse: "Fourteen.",
    usage: { inputTokens: 300 },
    toolCalls: [{ name: "subagent" }, { status: "error" }],
  });
  expect(atifSchema.parse(JSON.parse(atif.stdout)).final_metrics.total_prompt_tokens).toBe(300);
  expect(both).toMatchObject({ exitCode: 2, output: expect.stringContaining("Choose one of --json and --atif.") });
});

test("reads a cassette", async () => {
  const { stdout } = await createProject().retread(["inspect", join(repo, "cassettes/fix-sum.json"), "--json"]);
  expect(JSON.parse(stdout).toolCalls.map((call) => call.name)).toEqual(["read_file", "write_file", "shell"]);
});

test("a file that cannot be read ends with exit code 2", async () => {
  const { exitCode, output } = await createProject().retread(["inspect", "nope.jsonl"]);
  expect([exitCode, output]).toEqual([
    2,
    expect.stringContaining("nope.jsonl: there is no such file. Check the path."),
  ]);
});

test("text stays text, and secrets stay out, in every form", async () => {
  const hostile = "\x1b[2J\x9b31m\u202e\rx\n::error::boom\n##[error]boom\nStep 9 · fake";
  // The key lies across the place where a long line is cut.
  const secrets = `${"x ".repeat(110)}sk-ant-api03-${"a1B2c3D4".repeat(6)} hunter2-of-the-day`;
  const messages = [
    chat.user(hostile),
    chat.reply(hostile, ["c", hostile, { hostile }]),
    chat.result("c", `${secrets}\n${hostile}`),
  ];
  const project = createProject({ "m.json": JSON.stringify({ model: hostile, messages }) });
  const outputs = await Promise.all(
    [[], ["--json"], ["--atif"]].map((flags) =>
      project.retread(["inspect", "m.json", ...flags], { MY_API_KEY: "hunter2-of-the-day" }),
    ),
  );
  for (const { stdout } of outputs) {
    expect(stdout).toContain("[retread:redacted]");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(stdout).not.toMatch(/^\s*::|##\[|^Step 9|sk-ant|hunter2/m);
  }
  expect(JSON.parse(outputs[1].stdout).finalResponse).toBe(hostile);
});
