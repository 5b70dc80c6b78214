// Lets build steps, benchmarks and tests' child processes use the package's internals, which `dist` does not export and
// Node 20 cannot load as TypeScript. Such a bundle has its own state, so a process must not also use the one in `dist`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";

const repo = join(import.meta.dirname, "..");

export const isPackage = (id) => /^[@a-z]/.test(id);

/** Bundles a source file, given by its path in the repository, into `.cache`. Returns the URL to import. */
export async function bundleSource(path) {
  const dir = join(repo, ".cache", path);
  await build({
    input: { index: join(repo, path) },
    platform: "node",
    logLevel: "warn",
    external: isPackage,
    output: { dir, cleanDir: true },
  });
  return pathToFileURL(join(dir, "index.js")).href;
}
