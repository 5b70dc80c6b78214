// Bundles the sources into `dist`. Each entry point keeps its path, and they all share one copy of every module.
import { chmodSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "rolldown";
import { globSync } from "tinyglobby";
import { isPackage } from "./bundle-source.mjs";

/** Checking options needs a tenth of zod, and loading all of it would cost more than replaying a case. */
const INLINED = /^zod\/(?:mini|locales)/;
const ZOD_LICENCE = `/*! This file includes parts of zod.\n\n${readFileSync("node_modules/zod/LICENSE", "utf8")}*/`;

const { exports, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const published = [...Object.values(exports), ...Object.values(bin)]
  .filter((path) => path.endsWith(".js"))
  .map((path) => path.replace(/^(?:\.\/)?dist\/(.*)\.js$/, "$1.ts"));
/** Node programs and threads load this with `--require`, so it is one CommonJS file. */
const PRELOAD = "src/network/children/preload.entry.ts";
/** The files that a thread, a helper program or Vitest starts from. */
const started = globSync("src/**/*.entry.ts", { ignore: PRELOAD }).sort();

export async function bundlePackage() {
  await build({
    input: Object.fromEntries([...published, ...started].map((path) => [path.replace(/\.ts$/, ""), resolve(path)])),
    platform: "node",
    logLevel: "warn",
    external: (id) => isPackage(id) && !INLINED.test(id),
    preserveEntrySignatures: "allow-extension",
    output: {
      dir: "dist",
      chunkFileNames: "chunks/[name].js",
      banner: ({ moduleIds }) => (moduleIds.some((id) => /node_modules[\\/]zod[\\/]/.test(id)) ? ZOD_LICENCE : ""),
      codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: chunkNamer(), debugName: "start-up" }] },
    },
  });
  const output = { file: `dist/${PRELOAD.replace(/ts$/, "cjs")}`, format: "cjs" };
  await build({ input: PRELOAD, platform: "node", logLevel: "warn", treeshake: { moduleSideEffects: false }, output });
  for (const path of Object.values(bin)) chmodSync(path, 0o755);
}

/**
 * Node takes about a millisecond to load each file, in the main process and again in every worker. So the modules that
 * are loaded at start-up go into one chunk for each set of processes that loads them, such as `runner_config`.
 * That takes about 9% off the `one-case` benchmark. It also leaves an entry file with only its own code, which the runner
 * needs: Vite evaluates that file again for each test file.
 */
function chunkNamer() {
  const roots = [...started, "src/vitest/config.ts"].map((path) => resolve(path));
  let loaded;
  return (id, context) => {
    if (roots.includes(id)) return null;
    loaded ??= roots.map((root) => {
      // A worker loads the runner, and then the cases, which import the package.
      const modules = new Set(root.endsWith("runner.entry.ts") ? [root, resolve("src/index.ts")] : [root]);
      for (const module of modules) context.getModuleInfo(module)?.importedIds.forEach((each) => modules.add(each));
      return { name: /([\w-]+)(?:\.entry)?\.ts$/.exec(root)[1], modules };
    });
    return loaded.flatMap(({ name, modules }) => (modules.has(id) ? name : [])).join("_") || null;
  };
}
