import { expect, test } from "vitest";
import { config, createProject } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";

const agent = `
  import { writeFileSync } from "node:fs";
  import { defineHarness } from "vitest-retread";

  export async function ask(content) {
    const base = process.env.OPENAI_BASE_URL ?? "http://127.0.0.1:9/v1";
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content }] });
    const reply = await fetch(base + "/chat/completions", { method: "POST", body, headers: { "content-type": "application/json" } });
    return (await reply.json()).choices[0].message.content;
  }

  export default defineHarness({
    name: "asker",
    async run({ prompt, workspace }) {
      writeFileSync(workspace + "/prompt.txt", prompt);
      return ask(prompt);
    },
  });`;

const statuses = (project) =>
  Object.fromEntries(project.report().cases.map((each) => [each.id, each.failureClass ?? each.status]));

test("YAML cases run as tests, and a failure points at its line", async () => {
  const prompt =
    "`${x}` \\n \"q\" import.meta.env process.env.NODE_ENV vi.mock('a') \u2028\n//# sourceMappingURL=x.map\n*/ $&";
  const project = createProject({
    "agent.ts": agent,
    "checks.ts": `
      import { readFileSync } from "node:fs";
      import { expect } from "vitest";
      export const intact = ({ trajectory }) =>
        expect(readFileSync(trajectory.workspace + "/prompt.txt", "base64")).toBe("${Buffer.from(prompt).toString("base64")}");
      export const yes = () => true;
      export const no = () => false;`,
    "a.bench-case.yaml": `defaults:
  harness: ./agent.ts
  prompt: Hi
  script: [Hello]
templates:
  strict:
    asserts:
      - toRespondWith: Goodbye
cases:
  - id: row
    inputs: [{ word: one }, { word: two }]
    script: ["{{word}}"]
    asserts:
      - toRespondWith: "{{word}}"
      - not: { toCallTool: search }
      - toWriteFile: { path: prompt.txt, content: Hi }
  - id: text
    prompt: ${JSON.stringify(prompt)}
    asserts: [check: ./checks.ts#intact]
${"#\n".repeat(40)}  - { id: inherited, extends: strict }
  - id: verified
    verification:
      - { level: compiled, command: [node, -p, "1 + 1"], stdout: "2" }
      - { level: model-self, success: Hello }
  - id: outvoted
    verification: { level: vote, judges: [./checks.ts#yes, ./checks.ts#no, ./checks.ts#no] }
  - { id: unpriced, asserts: [toStayWithin: { costUsd: 1 }] }
`,
  });
  const { output } = await project.vitest();
  expect(statuses(project)).toEqual({
    "row-1": "passed",
    "row-2": "passed",
    text: "passed",
    inherited: "failed-check",
    verified: "passed",
    outvoted: "failed-verification",
    unpriced: "inconclusive",
  });
  expect(output).toMatch(/a\.bench-case\.yaml:8:\d+[^]*?8\|\s+- toRespondWith: Goodbye/);
  expect(project.report().cases.find(({ id }) => id === "verified")).toMatchObject({
    line: 61,
    verificationLevel: "compiled",
  });

  expect((await project.vitest(["a.bench-case.yaml:61"])).exitCode).toBe(0);
  expect(project.report().summary).toMatchObject({ passed: 1, failed: 0 });
});

test("mistakes in any YAML file stop the run before a token is spent", async () => {
  const provider = await startProvider(() => "Hello");
  const valid = "id: a\nharness: ./agent.ts\nprompt: Hi\n";
  const project = createProject({
    "agent.ts": agent,
    "a.bench-case.yaml": valid,
    "b.bench-case.yml": `${valid}asserts:\n  - toCalTool: x\n`,
    "c.bench-case.yaml": "id: c\nreplay: { log: gone.jsonl }\n",
    "d.bench-case.ts": `
      import { benchCase } from "vitest-retread";
      import harness from "./agent.ts";
      benchCase("d", { harness, prompt: "Hi" });`,
  });
  const { exitCode, output } = await project.vitest([], { ...provider.env, RETREAD_MODE: "record" });
  expect(output).toContain('b.bench-case.yml:1: id: "a" is already the id of the case at a.bench-case.yaml:1.');
  expect(output).toContain('b.bench-case.yml:5: asserts: Unknown assert "toCalTool". Did you mean "toCallTool"?');
  expect(output).toContain("c.bench-case.yaml:2: replay.log: there is no log gone.jsonl.");
  expect([exitCode, provider.requests.length]).toEqual([2, 0]);
});

test("a YAML case under the project's own glob records and replays, with its rubric judge", async () => {
  const provider = await startProvider(["Hello", '{ "verdict": "pass", "reason": "Polite." }']);
  const project = createProject({
    "vitest.config.ts": config('{ include: ["evals/*.yaml"] }'),
    "evals/agent.ts": agent,
    "evals/greet.yaml": `id: greet
harness: ./agent.ts
prompt: Hi
verification:
  level: external-verifier
  judge: { rubric: The answer is polite, model: ./agent.ts#ask }
  showClaims: true`,
  });
  expect(await project.vitest([], { ...provider.env, RETREAD_MODE: "record" })).toMatchObject({ exitCode: 0 });
  expect(await project.vitest([], provider.env)).toMatchObject({ exitCode: 0 });
  expect(provider.requests).toHaveLength(2);
  expect(project.report().cases).toMatchObject([{ status: "passed", verificationLevel: "external-verifier" }]);
});

test("a project with no YAML case loads neither the parser nor the schemas", async () => {
  const project = createProject({
    "agent.ts": agent,
    "a.bench-case.ts": `
      import { benchCase } from "vitest-retread";
      import harness from "./agent.ts";
      benchCase("a", { harness, prompt: "Hi", script: ["Hello"] });`,
    "spy.mjs": `
      import { appendFileSync } from "node:fs";
      import { register } from "node:module";
      import { isMainThread } from "node:worker_threads";
      if (isMainThread) register(import.meta.url);
      export function load(url, context, next) {
        appendFileSync("loaded.txt", url + "\\n");
        return next(url, context);
      }`,
  });
  expect(await project.vitest([], { NODE_OPTIONS: `--import ${project.path("spy.mjs")}` })).toMatchObject({
    exitCode: 0,
  });
  const loaded = project.read("loaded.txt").split("\n");
  expect(loaded.some((url) => url.includes("/vitest/config"))).toBe(true);
  expect(loaded.filter((url) => /node_modules\/(yaml|zod\/v4\/classic)\//.test(url))).toEqual([]);
});
