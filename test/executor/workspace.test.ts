import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Workspace } from "../../src/executor/workspace.ts";

const FILES = ["#draft#", "...", "A.LOG", "a.log", "build/x", "out/a", "src/b.tmp", "src/build/y", "src/out/a", "x/z"];

test.for([
  [["./out"], ["out/a"]],
  [["/out/"], ["out/a"]],
  [["out"], ["out/a", "src/out/a"]],
  [["build/"], ["build/x", "src/build/y"]],
  [["*.{log,tmp}"], ["a.log", "src/b.tmp"]],
  [["{out,src/build}/**"], ["out/a", "src/build/y"]],
  [["**/x"], ["build/x", "x/z"]],
  [["src/*.tmp"], ["src/b.tmp"]],
  [["#*#"], ["#draft#"]],
  [["a", "!./out/a"], ["src/out/a"]],
  [["/*", "!/src"], FILES.filter((path) => !path.startsWith("src/"))],
])("ignore: %j leaves out %j", ([patterns, ignored]) => {
  const workspace = new Workspace(undefined, patterns);
  onTestFinished(() => workspace.remove());
  for (const path of FILES) {
    mkdirSync(dirname(join(workspace.open(), path)), { recursive: true });
    writeFileSync(join(workspace.path, path), "");
  }
  expect(workspace.changes().map(({ path }) => path)).toEqual(FILES.filter((path) => !ignored.includes(path)));
});
