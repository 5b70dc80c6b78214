import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, repo } from "../support/project.ts";

test("vitest-retread/expect works in node:test, and loads no Vitest", async () => {
  const call = { id: "1", type: "function", function: { name: "shell", arguments: '{"command":"ls"}' } };
  const project = createProject({
    "chat.json": JSON.stringify([
      { role: "user", content: "List" },
      { role: "assistant", tool_calls: [call] },
    ]),
    "no-vitest.mjs": `
      export function resolve(specifier, context, next) {
        if (/^(vitest|@vitest\\/.*)(\\/|$)/.test(specifier)) throw new Error("loaded " + specifier);
        return next(specifier, context);
      }`,
    "log.test.mjs": `
      import { register } from "node:module";
      import { test } from "node:test";
      register("./no-vitest.mjs", import.meta.url);
      const { expect, readTrajectory } = await import("vitest-retread/expect");
      const trajectory = await readTrajectory("chat.json");
      test("right", () => expect(trajectory).toCallTool("shell", { command: expect.any(String) }));
      test("wrong", () => expect(trajectory).toCallTool("shell", { command: "pwd" }));`,
  });
  const { all } = await project.spawn("--test-reporter=tap", ["log.test.mjs"]);
  expect(all).toMatch(/^ok 1 - right$[^]*^not ok 2 - wrong$[^]*args\.command: expected "pwd", got "ls"/m);
});

test("the matchers are typed under both expects", async () => {
  const uses = `
    declare const trajectory: Trajectory;
    expect(trajectory).toCallTool("a", { b: 1 }, { times: { min: 1 } });
    expect(trajectory).not.toMatchTrajectory(["a", ["b"]], { args: (a: { n: 1 }, b: { n: 1 }) => a.n === b.n });
    expect(trajectory).toOnlyCallTools("a", /b/);
    expect(trajectory).toOnlyCallTools(["a"] as const, { agent: "main" });
    expect(trajectory).toMatchTrajectory(trajectory, "subset");
    expect(trajectory).toMakeRequest({ url: "/a", method: "POST" });
    // @ts-expect-error
    expect(trajectory).toCallTool("a", {}, { status: "fine" });
    // @ts-expect-error
    expect(trajectory).toRespondWith();
    // @ts-expect-error
    expect(trajectory).toStayWithin({ cost: 1 });`;
  const project = createProject({
    "in-vitest.ts": `import { expect } from "vitest"; import type { Trajectory } from "vitest-retread"; ${uses}`,
    "in-expect.ts": `import { expect, type Trajectory } from "vitest-retread/expect"; ${uses}`,
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, noEmit: true, module: "nodenext", skipLibCheck: true },
      files: ["in-vitest.ts", "in-expect.ts"],
    }),
  });
  const { all, exitCode } = await project.spawn(join(repo, "node_modules/typescript/bin/tsc"), []);
  expect([all, exitCode]).toEqual(["", 0]);
});
