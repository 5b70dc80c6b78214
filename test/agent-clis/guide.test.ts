import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expand } from "brace-expansion";
import { expect, test } from "vitest";
import { createReader, followPage } from "../support/follow-page.ts";
import { tempFolder } from "../support/project.ts";
import { startProvider } from "../support/provider.ts";
import { bin, installFolder, packedProject } from "./clis.mjs";
import { assertIsolated } from "./isolate.ts";
import { tools } from "./scripts.ts";

assertIsolated();

/** A scripted model that does the page's two tasks, each with one tool call. */
function coder({ turns }) {
  if (turns.some(({ role }) => role === "tool")) return "Done.";
  return JSON.stringify(turns).includes("greet.js")
    ? tools.dsh.write("greet.js", 'function greet() {\n\tconsole.log("Hello");\n}\n')
    : tools.codex.shell("sed -i 's/a - b/a + b/' sum.mjs && node check.mjs");
}

test("the guide's page on coding CLIs works as written, from the packed tarball", async () => {
  const home = tempFolder();
  const cwd = join(home, "project");
  cpSync(packedProject, cwd, { recursive: true, verbatimSymlinks: true });

  // No registry is in reach here. So the page must name just the packages that were installed before, which are linked.
  const named = [];
  function install(line) {
    named.push(...expand(line.split(" ").at(-1)));
  }
  const pinned = ["codex", "dsh"].flatMap((cli) => {
    symlinkSync(bin(cli), join(cwd, "node_modules/.bin", cli));
    const { dependencies } = JSON.parse(readFileSync(join(installFolder, cli, "package.json"), "utf8"));
    return Object.entries<string>(dependencies).map(([name, version]) => `${name}@${version}`);
  });
  const provider = await startProvider(coder);
  const reader = createReader({ cwd, home, provider, install });
  await reader.run("npx retread init");
  await followPage("docs/guide/coding-cli.md", reader);
  expect(new Set(named)).toEqual(new Set(pinned));
});
