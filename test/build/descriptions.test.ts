import { readFileSync } from "node:fs";
import { join } from "node:path";
import { API } from "typescript/sync";
import { expect, onTestFinished, test } from "vitest";
import { createProject, repo } from "../support/project.ts";

const SOURCE = `
import { expect } from "vitest";
import { expect as standalone } from "vitest-retread/expect";
import { type BenchmarkOptions, benchCase, type Trajectory, verify } from "vitest-retread";
import { codex } from "vitest-retread/harnesses";
import type { LoopOptions } from "vitest-retread/loop";
declare const trajectory: Trajectory;
expect(trajectory).toCallTool("a");
standalone(trajectory).toOnlyCallTools("a");
codex({ isToolError: (result: string) => result === "" });
declare const call: Parameters<ReturnType<typeof expect<Trajectory>>["toCallTool"]>[2] & {};
declare const bench: Parameters<typeof benchCase>[1];
declare const adapter: Parameters<typeof codex>[0] & {};
declare const compiled: Parameters<typeof verify.compiled>[2] & {};
declare const run: BenchmarkOptions, loop: LoopOptions;
[call.times, bench.dropFields, adapter.sandbox, compiled.minScore, run.maxCostUsd, loop.patience];`;

test("the published types carry the JSDoc of matchers and options", () => {
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", skipLibCheck: true };
  const { root } = createProject({
    "a.ts": SOURCE,
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["a.ts"] }),
  });
  const api = new API({ cwd: root });
  onTestFinished(() => api.close());
  const [{ checker, program }] = api.createSnapshot({ openProjects: [join(root, "tsconfig.json")] }).getProjects();
  const file = join(root, "a.ts");
  const hover = (member) =>
    checker.getDocumentationCommentOfSymbol(checker.getSymbolAtPosition(file, SOURCE.indexOf(`.${member}`) + 1));

  expect(program.getSemanticDiagnostics(file)).toEqual([]);
  expect(hover("toCallTool")).toMatch(/^The model called a tool/);
  expect(hover("toOnlyCallTools")).toMatch(/^No tool but these/);
  expect(hover("times")).toMatch(/^How many calls/);
  expect(hover("dropFields")).toMatch(/^Body fields/);
  expect(hover("sandbox")).toMatch(/^Confines the program/);
  expect(hover("minScore")).toMatch(/^The score of a pass/);
  expect(hover("maxCostUsd")).toMatch(/^Stops a paid run/);
  expect(hover("patience")).toMatch(/^Stops after/);
});

test("the JSON Schema describes every field of a case, and every assert", () => {
  const { definitions } = JSON.parse(readFileSync(join(repo, "dist/case.schema.json"), "utf8"));
  const asserts = Object.entries(definitions).filter(([name]) => /^to[A-Z]/.test(name));
  const fields = [...Object.entries(definitions.case.properties), ...asserts];
  expect(fields.filter(([, { description }]) => !description).map(([name]) => name)).toEqual([]);
  expect(definitions.toCallTool.anyOf[0].properties.times.description).toMatch(/^How many calls/);
  expect(definitions.rubricJudge.properties.rubric.description).toMatch(/^What must be true/);
});
