import { existsSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { digest } from "../../shared/digest.ts";
import { configError } from "../../shared/errors.ts";
import { readJson } from "../../shared/files.ts";
import { findProgram } from "../program/find-program.ts";

export interface CliPackage {
  name: string;
  program: string;
  /** Its name on npm. */
  package: string;
}

export function findCli(cli: CliPackage, bin: string | undefined, caseDir: string): string {
  const found = locate(cli, bin, caseDir);
  if (found) return found;
  const problem = bin ? `has no executable file at "${bin}"` : "is neither in node_modules/.bin nor on PATH";
  throw configError(
    `${cli.name} ${problem}. Install it with:\n  npm install --save-dev --save-exact ${cli.package}\n` +
      "or give the path of a copy as the bin option.",
  );
}

/** The folder of the package that a program is part of. A native build may have none. */
export function installRoot(cli: CliPackage, bin: string): string | undefined {
  const path = realpathSync(bin);
  // pnpm's programs are scripts beside the package, not links into it.
  const beside = join(dirname(path), "..", cli.package);
  const root = [beside, ...ancestors(dirname(path)).slice(0, 3)].find((each) => existsSync(join(each, "package.json")));
  return root && realpathSync(root);
}

const digests = new Map<string, string>();

/** The package's version, or else the program's digest. Asking the CLI would run it outside any sandbox. */
export function versionOf(cli: CliPackage, bin: string | undefined, caseDir: string): string {
  const found = locate(cli, bin, caseDir);
  if (!found) return "not installed";
  const root = installRoot(cli, found);
  const file = root && join(root, "package.json");
  const manifest = file ? (readJson(file, file, `Install ${cli.package} again.`) as { version?: string }) : {};
  if (manifest.version) return manifest.version;
  if (!digests.has(found)) digests.set(found, digest(readFileSync(found)));
  return digests.get(found)!;
}

function locate(cli: CliPackage, bin: string | undefined, caseDir: string): string | undefined {
  const folders = [...ancestors(caseDir).map((folder) => join(folder, "node_modules/.bin")), process.env.PATH];
  return findProgram(bin ?? cli.program, caseDir, folders.join(delimiter));
}

function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))];
}
