import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { bundleSource } from "../../scripts/bundle-source.mjs";
import { builtFile } from "../../src/shared/built-file.ts";
import { repo } from "../support/project.ts";

const scripts = globSync("dist/**/*.js", { cwd: repo }).map((path) => readFileSync(join(repo, path), "utf8"));

test("dist holds the code once", () => {
  expect(scripts.join().match(/\bRetreadError = class\b|\bclass RetreadError\b/g)).toHaveLength(1);
});

test("zod's licence is in each file that holds a part of zod", () => {
  const withZod = scripts.filter((code) => code.includes("node_modules/zod/"));
  expect(withZod).not.toEqual([]);
  for (const code of withZod) expect(code).toContain(readFileSync(join(repo, "node_modules/zod/LICENSE"), "utf8"));
});

test("every entry file is built", () => {
  const names = globSync("**/*.entry.ts", { cwd: join(repo, "src") }).map((path) => path.replace(".entry.ts", ""));
  expect(names).toContain("harness/program/end-orphans");
  expect(names.filter((name) => ![builtFile(name), builtFile(name).replace(/js$/, "cjs")].some(existsSync))).toEqual(
    [],
  );
});

test("the internals that the benchmarks use still exist", async () => {
  await expect(bundleSource("bench/internals.ts")).resolves.toMatch(/^file:/);
});

test("secretlint's licence is in the file that holds its patterns", () => {
  const licence = readFileSync(join(repo, "node_modules/@secretlint/secretlint-rule-preset-recommend/LICENSE"), "utf8");
  const [code] = scripts.filter((each) => each.includes("shppa|shpca"));
  expect(code).toContain(licence.trim());
});
