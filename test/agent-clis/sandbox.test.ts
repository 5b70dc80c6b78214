import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { commandHarness } from "../../src/harness/index.ts";
import { createContext } from "../harness/context.ts";
import { startServer } from "../support/server.ts";

afterEach(() => vi.unstubAllEnvs());

const confined = (script, context) => commandHarness({ command: ["sh", "-c", script], sandbox: true }).run(context);

test("a confined program writes only to its own folders", async () => {
  const context = createContext();
  const { caseDir } = context.runtime;
  const script = `for folder in . ~ "$TMPDIR" .. ${caseDir}; do touch "$folder/x" && echo yes || echo no; done`;
  expect((await confined(script, context)).split("\n")).toEqual(["yes", "yes", "yes", "no", "no"]);
  expect([readdirSync(context.workspace), readdirSync(caseDir)]).toEqual([["x"], []]);
  expect(context.seen.facts.confinement).toMatch(/^bubblewrap/);
});

test("it reaches the gateway and its own servers, and nothing else", async () => {
  const server = await startServer((_request, response) => response.end("outside"));
  const context = createContext();
  const output = await confined(
    `curl -qs -H "authorization: Bearer $OPENAI_API_KEY" "$OPENAI_BASE_URL/models"; echo
     curl -qs --noproxy '*' ${server.url} || echo unreachable
     node -e 'require("http").createServer((q, r) => r.end("own")).listen(8000, "127.0.0.1")' &
     curl -qs --retry 20 --retry-delay 1 --retry-connrefused http://localhost:8000`,
    context,
  );
  expect(output).toBe("reply\nunreachable\nown");
  expect(server.requests).toEqual([]);
  expect(context.seen.sent).toHaveLength(1);
});

test("it cannot see the process that holds the real key, and its exit code comes out", async () => {
  const script = `kill -0 ${process.pid} || exit 7`;
  await expect(confined(script, createContext())).rejects.toThrow("exited with code 7");
});

test("where bubblewrap cannot make a sandbox, the program does not run", async () => {
  const bwrap = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1";
  const context = createContext({ files: { "bin/bwrap": bwrap } });
  vi.stubEnv("PATH", `${context.runtime.caseDir}/bin:${process.env.PATH}`);
  await expect(confined("touch ran", context)).rejects.toMatchObject({
    failureClass: "bad-configuration",
    message: expect.stringContaining("so the program was not run.\nbwrap: No permissions"),
  });
  expect(existsSync(join(context.workspace, "ran"))).toBe(false);
});
