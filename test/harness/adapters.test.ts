import { afterEach, expect, test, vi } from "vitest";
import { adapters, codex, dsh, pi } from "../../src/harness/index.ts";
import { createContext } from "./context.ts";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["dsh", "@deepseek-ai/dsh"],
  ["pi", "@earendil-works/pi-coding-agent"],
  ["codex", "@openai/codex"],
  ["opencode", "opencode-ai"],
  ["claude-code", "@anthropic-ai/claude-code"],
])("a missing %s gives its install command", async (name, npmName) => {
  await expect(adapters[name]({ bin: "./missing" }).run(createContext())).rejects.toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringContaining(`npm install --save-dev --save-exact ${npmName}\n`),
  });
});

test("the project's copy comes before the one on PATH, and its package gives the version", async () => {
  const answer = (text) => `#!/bin/sh\necho ${text}`;
  const context = createContext({
    files: {
      "node_modules/.bin/dsh": answer("project"),
      "node_modules/@deepseek-ai/dsh/package.json": '{ "version": "9.8.7" }',
      "path/dsh": answer("path"),
    },
  });
  vi.stubEnv("PATH", `${context.runtime.caseDir}/path`);
  const harness = dsh();
  expect(await harness.run(context)).toBe("project");
  expect(harness.version()).toBe("9.8.7");
});

test("dsh names a missing plugin, and refuses a second turn", async () => {
  const context = createContext({ files: { dsh: "#!/bin/sh" } });
  await expect(dsh({ bin: "./dsh", plugins: ["./gone.js"] }).run(context)).rejects.toThrow(
    "dsh() names ./gone.js, but",
  );
  await expect(dsh({ bin: "./dsh" }).run({ ...context, prompt: ["a", "b"] })).rejects.toThrow(
    "dsh takes one prompt, and this case has 2. Its headless profile cannot continue a session",
  );
});

test.each([
  ["dsh", "DEEPSEEK"],
  ["claude-code", "ANTHROPIC"],
])("%s finds a token in its usual variable when apiKeyEnv names another", async (name, prefix) => {
  vi.stubEnv("OWN_KEY", "made-up-own-key").stubEnv(`${prefix}_API_KEY`, "made-up-usual-key");
  const cli = `#!/bin/sh\ncurl -qsf -H "x-api-key: $${prefix}_API_KEY" "$${prefix}_BASE_URL/models"`;
  const context = createContext({ files: { cli }, paid: true });
  await adapters[name]({ bin: "./cli", baseURL: "http://127.0.0.1:1", apiKeyEnv: "OWN_KEY" }).run(context);
  expect(context.seen.sent.map(({ headers }) => headers.get("x-api-key"))).toEqual(["made-up-own-key"]);
});

test("local patches, plugins and servers are watched", () => {
  const mcpServers = { notes: { command: "node", args: ["./server.js"] } };
  const harness = dsh({ plugins: ["./a.js", "@scope/b"], patches: ["c.yml", { id: "d" }], mcpServers });
  expect(harness.watch).toEqual(["./a.js", "c.yml", "./server.js"]);
});

test("wrong options are refused", () => {
  expect(() => pi({ api: "openai" })).toThrow("must be one of openai-chat, openai-responses, anthropic-messages");
  expect(() => codex({ modle: "x" })).toThrow('codex(): Unknown option "modle". Did you mean "model"?');
  expect(() => codex({ mcpServers: { a: {} } })).toThrow("mcpServers.a.command: is missing. It must be text.");
  expect(() => dsh({ plugins: [{ path: "a.js" }] })).toThrow("dsh(): plugins[0].name: is missing.");
});

test("what a command printed is not taken for Codex's own exit code", () => {
  const result = (code, output) =>
    `Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code ${code}\nOutput:\n${output}`;
  expect(codex().isToolError(result(0, "Process exited with code 1"))).toBe(false);
  expect(codex().isToolError("Exit code: 0\nOutput:\nExit code: 1")).toBe(false);
  expect(codex().isToolError(result(2, ""))).toBe(true);
});
