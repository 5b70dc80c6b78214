import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { repo, tempFolder } from "../support/project.ts";

test("the docs' check names the page and line of a sample that does not fit the package", async () => {
  const page = join(tempFolder(), "page.md");
  const sample = (name) =>
    `\`\`\`ts\nimport { defineHarness } from "vitest-retread";\ndefineHarness({ name: ${name}, run() {} });\n\`\`\``;
  writeFileSync(page, `# Page\n\n${sample('"good"')}\n\n${sample("42")}\n`);
  const { exitCode, stdout } = await execa("node", ["scripts/check-docs.mjs", page], { cwd: repo, reject: false });
  expect(stdout).toBe(`${page}:10: error TS2322: Type 'number' is not assignable to type 'string'.`);
  expect(exitCode).toBe(1);
});
