// Node takes about a millisecond to load each module, in the main process and again in every worker. This joins the
// compiled modules into a few files. The entry points keep their paths, and share one copy of everything.
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";

// Checking options needs a tenth of zod, and loading all of it would cost more than replaying a case.
const isPackage = (id) => /^[@a-z]/.test(id) && !/^(?:dist\/|zod\/(?:mini|locales))/.test(id);
const common = { platform: "node", logLevel: "warn", tsconfig: false };

const LOADED_BY = {
  main: ["dist/src/vitest/config.js"],
  worker: ["dist/src/vitest/create-runner.js", "dist/src/index.js"],
};
let reach;

/** What every run loads goes into three files: for the main process, for the workers, and for both. */
function chunkOf(id, context) {
  reach ??= Object.entries(LOADED_BY).map(([name, roots]) => {
    const modules = new Set(roots.map((root) => resolve(root)));
    for (const module of modules) context.getModuleInfo(module)?.importedIds.forEach((each) => modules.add(each));
    return { name, modules };
  });
  return reach.flatMap(({ name, modules }) => (modules.has(id) ? name : [])).join("-and-") || null;
}

const { exports, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const commands = readdirSync("dist/src/cli/commands").map((file) => `dist/src/cli/commands/${file}`);
const entries = [...Object.values(exports), ...Object.values(bin), ...commands, "dist/src/vitest/create-runner.js"];
const scripts = entries.filter((path) => path.endsWith(".js"));
await build({
  ...common,
  input: Object.fromEntries(scripts.map((path) => [path.replace(/^.*?dist\/|\.js$/g, ""), path])),
  external: isPackage,
  preserveEntrySignatures: "allow-extension",
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name].js",
    codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: chunkOf, debugName: "every run" }] },
  },
});
