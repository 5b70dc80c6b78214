import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SymbolFlags } from "typescript/sync";
import { expect, test } from "vitest";
import { repo } from "../support/project.ts";
import { openUserProject } from "../support/types.ts";

const { exports } = JSON.parse(readFileSync(join(repo, "package.json"), "utf8"));
const entries = Object.entries<string>(exports).flatMap(([subpath, file]) =>
  file.endsWith(".js")
    ? { specifier: join("vitest-retread", subpath), types: join(repo, file.replace(/js$/, "d.ts")) }
    : [],
);

/** What the examples take as given: the user's own code, and Vitest. */
const GIVEN = `
  import type { Collected, Harness, Scorer, Trajectory } from "vitest-retread";
  declare global {
    const expect: typeof import("vitest").expect;
    const defineConfig: typeof import("vitest/config").defineConfig;
    const join: typeof import("node:path").join;
    const trajectory: Trajectory, collected: Collected<unknown>, harness: Harness, coder: Harness;
    const Factuality: Scorer, Answer: import("zod").ZodType<{ id: string }>, articles: string[];
    function ask(prompt: string): Promise<string>;
    function myAgent(prompt: string, options: { cwd: string; signal: AbortSignal }): Promise<string>;
    function embedAll(texts: string[]): Promise<number[][]>;
    function answer(prompt: string, index: number[][]): Promise<string>;
  }`;

/** The published functions, objects, types and matchers, each with what an editor shows for it. */
function published() {
  const { checker } = openUserProject({ "a.ts": entries.map(({ specifier }) => `import "${specifier}";`).join("\n") });
  const modules = [...entries, { types: join(repo, "dist/matchers/all.d.ts") }];
  return modules.flatMap(({ specifier, types }) =>
    checker.getExportsOfModule(checker.getSymbolOfSourceFile(types)).flatMap((exported) => {
      const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      // `expect` is another package's.
      if (exported.name === "expect") return [];
      // No entry point gives the types that stand beside the matchers.
      if (!specifier && !(symbol.flags & SymbolFlags.Value)) return [];
      const example = checker.getJsDocTagsOfSymbol(symbol).find(({ name }) => name === "example")?.text;
      return { name: exported.name, specifier, description: checker.getDocumentationCommentOfSymbol(symbol), example };
    }),
  );
}

test("every public function, type and matcher has a description, and an example that uses it and type-checks", () => {
  const values = published();
  expect(values.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["benchCase", "codex", "toCallTool", "Harness"]),
  );
  const undocumented = values.filter(({ name, description, example }) => !description || !example?.includes(name));
  expect(undocumented.map(({ name }) => name)).toEqual([]);

  const specifiers = new Map(values.flatMap(({ name, specifier }) => (specifier ? [[name, specifier]] : [])));
  // Where two entry points use one name, an example means its own.
  const importsFor = (own) =>
    [...specifiers]
      .filter(([name]) => own.example.includes(name))
      .map(([name, specifier]) => `import { ${name} } from "${(name === own.name && own.specifier) || specifier}";`);
  const files = Object.fromEntries(
    values.map((own, at) => [`${own.name}-${at}.ts`, [...importsFor(own), own.example, "export {};"].join("\n")]),
  );
  const { errorsIn } = openUserProject({ ...files, "given.ts": GIVEN });
  const errors = ["given.ts", ...Object.keys(files)].flatMap((file) =>
    errorsIn(file).map(({ text }) => `${file}: ${text}`),
  );
  expect(errors).toEqual([]);
});
