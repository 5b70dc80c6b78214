import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";

const repo = resolve(import.meta.dirname, "../..");

/** Packs the built package in `folder`, and gives the tarball's path. Its scripts are left out, or npm would build it again. */
export async function pack(folder) {
  const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(repo, "package.json"), "utf8"));
  for (const file of [...manifest.files, "README.md", "LICENSE"]) {
    cpSync(join(repo, file), join(folder, "package", file), { recursive: true });
  }
  writeFileSync(join(folder, "package/package.json"), JSON.stringify(manifest));
  const { stdout } = await execa("npm", ["pack", "--silent", "./package"], { cwd: folder });
  return join(folder, stdout);
}

/** Vitest's global set-up: one tarball serves all the tests. */
export async function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), "retread-pack-"));
  project.provide("tarball", await pack(folder));
  return () => rmSync(folder, { recursive: true, force: true });
}

declare module "vitest" {
  interface ProvidedContext {
    tarball: string;
  }
}
