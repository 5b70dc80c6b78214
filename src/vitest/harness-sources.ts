import { join } from "node:path";
import type { HarnessSources } from "../cases/types.ts";
import type { AnyHarness } from "../harness/types.ts";
import { distFolder } from "./dist-folder.ts";
import { importsIn } from "./vitest-internals.ts";
import type { Worker } from "./worker.ts";

const PACKAGE_FOLDER = /^.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/;
const TEST_TOOLS = new Set(["vitest", "vitest-retread"]);

interface Graph extends Omit<HarnessSources, "inline" | "isOwnCode"> {
  /** The code that Vite made of each statically imported file. */
  code: Map<string, string>;
}

/** The module that holds a harness's `run` with all that it imports, or else all that the case file imports. */
export function harnessSources(harness: AnyHarness, caseFile: string, worker: Worker): HarnessSources {
  // What a module imports depends on the case file, which may mock one of them.
  const graphOf = (file: string): Graph => worker.once(`imports\0${caseFile}\0${file}`, () => importsOf(file, worker));
  const run = harness.run.toString();
  const whole = graphOf(caseFile);
  const holder = [...whole.code].find(([, code]) => code.includes(run));
  const [home] = holder ?? [caseFile];
  const { files, packages } = graphOf(home);
  return {
    files: files.filter((file) => file !== caseFile),
    packages,
    inline: home === caseFile,
    isOwnCode: holder !== undefined,
  };
}

/**
 * Reads the imports from the code, because Vitest's own graph also grows with what earlier tests loaded. For the same
 * reason a file that is loaded with `import()` counts, but its own imports do not.
 */
function importsOf(entry: string, { codeOf, viteRoot }: Worker): Graph {
  const code = new Map<string, string>();
  const followed = new Set([entry]);
  const lazy = new Set<string>();
  const packages = new Set<string>();
  for (const file of followed) {
    code.set(file, codeOf(file));
    for (const { url, isDynamic } of importsIn(code.get(file)!)) {
      const path = pathOf(url, viteRoot);
      const [folder, name] = PACKAGE_FOLDER.exec(path) ?? [];
      if (path.startsWith(distFolder) || TEST_TOOLS.has(name!)) continue;
      if (folder) packages.add(folder);
      else (isDynamic ? lazy : followed).add(path);
    }
  }
  return { code, files: [...new Set([...followed, ...lazy])], packages: [...packages] };
}

function pathOf(url: string, root: string): string {
  const path = url.startsWith("/@fs/") ? url.replace(/^\/@fs(\/(?=\w:))?/, "") : join(root, url);
  return path.replaceAll("\\", "/");
}
