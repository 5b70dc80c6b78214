import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { commandHarness } from "../../src/harness/index.ts";
import { createContext, FAMILY, isRunning, pidsIn } from "./context.ts";

afterEach(() => vi.unstubAllEnvs());

const node = (code) => [process.execPath, "-e", code, "--"];
const run = (options, context = createContext()) => commandHarness(options).run(context);

describe("the prompt", () => {
  const prompt = `$(touch x) "é" 'b'\n./agent.sh $& *`;

  test("is the last argument, or stands for {prompt}, and no shell reads it", async () => {
    expect(await run({ command: ["printf", "%s|", "a"] }, createContext({ prompt }))).toBe(`a|${prompt}|`);
    expect(await run({ command: ["printf", "%s|", "{prompt}", "b"] }, createContext({ prompt }))).toBe(`${prompt}|b|`);
  });

  test("can come on stdin, which is otherwise closed", async () => {
    expect(await run({ command: ["cat"], stdin: true }, createContext({ prompt }))).toBe(prompt);
    expect(await run({ command: ["sh", "-c", "cat"] })).toBeUndefined();
  });

  test("can be built from the case's input", async () => {
    const context = createContext({ prompt: "", input: { id: "7" } });
    expect(await run({ command: ({ input }) => ["echo", input.id] }, context)).toBe("7");
  });

  test("is never taken for a path", async () => {
    const context = createContext({ prompt: "./notes.txt", files: { "notes.txt": "" } });
    expect(await run({ command: (turn) => ["echo", turn.prompt] }, context)).toBe("./notes.txt");
  });

  test("that is too long for an argument says what to do", async () => {
    const context = createContext({ prompt: "x".repeat(3e6) });
    await expect(run({ command: ["echo"] }, context)).rejects.toThrow("too long. Give a long prompt on stdin");
    expect(await run({ command: ["true"], stdin: true }, context)).toBeUndefined();
  });

  test("as a list runs a command function once for each turn, in one home", async () => {
    const context = createContext({ prompt: ["one", "two"] });
    const command = (turn) => ["sh", "-c", 'echo "$0" >> ~/log; cat ~/log', `${turn.turn} ${turn.prompt}`];
    expect(await run({ command }, context)).toBe("0 one\n1 two");
    await expect(run({ command: ["echo"] }, context)).rejects.toThrow(
      "echo takes one prompt, and this case has 2. To run it once for each turn, make command a function",
    );
  });
});

describe("the environment", () => {
  const callModel = node(`
    const { env } = process;
    fetch(env.OPENAI_BASE_URL + "/models", { headers: { authorization: "Bearer " + env.OPENAI_API_KEY } })
      .then(() => console.log(JSON.stringify({ ...env, cwd: process.cwd() })));`);

  test("holds the gateway's token, and the real key goes only to the provider", async () => {
    vi.stubEnv("OPENAI_API_KEY", "real-openai-key");
    vi.stubEnv("OPENAI_BASE_URL", "http://127.0.0.1:1/api/v1/");
    vi.stubEnv("PRIVATE_SETTING", "private");
    const context = createContext({ paid: true });
    const output = await run({ command: callModel, env: { ADDED: "yes" } }, context);
    expect(output).not.toMatch(/real-openai-key|private/);
    expect(JSON.parse(output)).toMatchObject({ ADDED: "yes", cwd: context.workspace, TZ: "UTC" });
    const [{ url, headers }] = context.seen.sent;
    expect(url.href).toBe("http://127.0.0.1:1/api/v1/models");
    expect(headers.get("authorization")).toBe("Bearer real-openai-key");
    expect(context.seen.secrets).toContain("real-openai-key");
    expect(context.seen.facts).toEqual({ confinement: "none" });
  });

  test("a key or base URL in env configures the gateway, and a replay uses no key", async () => {
    const env = { OPENAI_API_KEY: "real-openai-key", OPENAI_BASE_URL: "http://127.0.0.1:2" };
    const context = createContext();
    expect(await run({ command: callModel, env }, context)).not.toContain("real-openai-key");
    expect(context.seen.sent[0].url.href).toBe("http://127.0.0.1:2/models");
    expect(context.seen.sent[0].headers.has("authorization")).toBe(false);
  });

  test("a provider of the user's own has its own variables", async () => {
    const providers = { local: { baseURL: "http://127.0.0.1:3/v1", baseURLEnv: "LLM_URL", apiKeyEnv: "LLM_KEY" } };
    const context = createContext({ paid: true });
    const command = ["sh", "-c", 'curl -qs -H "api-key: $LLM_KEY" "$LLM_URL/chat"'];
    expect(await run({ command, providers, env: { LLM_KEY: "real-local-key" } }, context)).toBe("reply");
    const [{ url, headers }] = context.seen.sent;
    expect([url.href, headers.get("api-key")]).toEqual(["http://127.0.0.1:3/v1/chat", "real-local-key"]);
  });

  test("a secret in env is declared, and npm does not look for updates", async () => {
    const context = createContext();
    const command = ["sh", "-c", "npm config get update-notifier"];
    expect(await run({ command, env: { SHOP_TOKEN: "shop-secret", SHOP: "open-every-day" } }, context)).toBe("false");
    expect(context.runtime.secrets.redact("shop-secret open-every-day")).toBe("[retread:redacted] open-every-day");
  });

  test("has a fresh home and temp folder in each run", async () => {
    const context = createContext();
    const command = [
      "sh",
      "-c",
      'find ~ "$TMPDIR" -type f ! -name ".*" ! -name "*.pth" | wc -l; touch ~/a "$TMPDIR/b"',
    ];
    expect([await run({ command }, context), await run({ command }, context)]).toEqual(["0", "0"]);
  });
});

test("scripts and ./paths are found beside the case file, unless the workspace has them", async () => {
  const context = createContext({ files: { "agent.sh": '#!/bin/sh\necho case "$1"', "out.txt": "" } });
  expect(await run({ command: ["sh", "agent.sh", "out.txt"] }, context)).toBe("case out.txt");
  expect(await run({ command: ["./agent.sh", "./out.txt"] }, context)).toBe(`case ${context.runtime.caseDir}/out.txt`);
  writeFileSync(join(context.workspace, "agent.sh"), "echo workspace");
  expect(await run({ command: ["sh", "agent.sh"] }, context)).toBe("workspace");
  expect(commandHarness({ command: ["python3", "-u", "agent.py"], watch: ["lib/*.py"] })).toMatchObject({
    name: "agent.py",
    watch: ["agent.py", "lib/*.py"],
  });
});

describe("failures", () => {
  test("a failing program's error holds its exit code and the end of its output", async () => {
    const command = ["sh", "-c", "seq 5000 >&2; echo broken >&2; exit 3"];
    await expect(run({ command })).rejects.toThrow(/^sh exited with code 3:\n…\n[\d\n]{3900,4000}broken$/);
    await expect(run({ command: ["sh", "-c", "kill -9 $$"] })).rejects.toThrow(
      "sh was ended by SIGKILL and printed nothing.",
    );
  });

  test("a program that ignores the key in its environment is told so", async () => {
    const command = ["sh", "-c", 'curl -qsf "$OPENAI_BASE_URL/models"'];
    await expect(run({ command })).rejects.toThrow("must send the key that it finds in its environment");
  });

  test("a script saved with CRLF names the cause", async () => {
    const context = createContext({ files: { "agent.sh": "#!/bin/sh\r\necho hi\r\n" } });
    await expect(run({ command: ["./agent.sh"] }, context)).rejects.toThrow("or that line ends in CRLF");
  });

  test("endless output is refused", async () => {
    await expect(run({ command: ["sh", "-c", "head -c 70000000 /dev/zero"] })).rejects.toThrow("limit of 64 MiB");
  });

  test("a long log on stderr does not stop the program", async () => {
    expect(await run({ command: ["sh", "-c", "head -c 70000000 /dev/zero >&2 && echo done"] })).toBe("done");
  });

  test("a missing program or sandbox is bad configuration, and nothing runs", async () => {
    await expect(run({ command: ["no-such-agent"] })).rejects.toMatchObject({
      failureClass: "bad-configuration",
      message: 'no-such-agent cannot start: "no-such-agent" is not an executable file or on PATH.',
    });
    const context = createContext();
    vi.stubEnv("PATH", context.workspace);
    await expect(run({ command: ["/bin/touch", "ran"], sandbox: true }, context)).rejects.toMatchObject({
      failureClass: "bad-configuration",
      message: expect.stringContaining("apt-get install bubblewrap"),
    });
    expect(existsSync(join(context.workspace, "ran"))).toBe(false);
  });

  test.each([
    [{}, "commandHarness: command: is missing. It must be a list such as"],
    [{ command: "python3 agent.py" }, "command: must be a list such as"],
    [{ command: ["a"], env: { PORT: 80 } }, "env.PORT: must be text."],
    [{ command: [] }, "command: must start with a program."],
    [{ command: ["a"], sandbox: "yes" }, `sandbox: must be true, false or { workdir }, but it is "yes".`],
    [{ command: ["a"], sandbox: { workdir: "app" } }, "sandbox.workdir: must be an absolute path"],
    [{ command: ["a"], sandboxed: true }, 'Unknown option "sandboxed". Did you mean "sandbox"?'],
    [{ command: ["sh", "-c", "agent {prompt}"] }, "{prompt} must be a whole argument"],
    [{ command: ["a"], providers: { x: { url: "" } } }, 'providers.x: Unknown option "url". Use one of: baseURL,'],
  ])("%j is refused", (options, message) => {
    expect(() => commandHarness(options)).toThrow(message);
  });
});

describe.runIf(process.platform === "linux")("the process tree", () => {
  test("ends with an abort", async () => {
    const stop = new AbortController();
    const context = createContext({ signal: stop.signal });
    const running = run({ command: ["sh", "-c", FAMILY] }, context);
    const pids = await vi.waitFor(() => pidsIn(join(context.workspace, "pids"), 3), 10_000);
    expect(pids.filter(isRunning)).toHaveLength(3);
    stop.abort(new Error("timed out"));
    await expect(running).rejects.toThrow("timed out");
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  });

  test("ends with the program, even if it holds the output open", async () => {
    const pid = Number(await run({ command: ["sh", "-c", "setsid sleep 60 & echo $!"] }));
    expect(pid).toBeGreaterThan(1);
    await expect.poll(() => isRunning(pid)).toBe(false);
  });
});
