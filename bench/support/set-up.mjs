import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";

export const repo = resolve(import.meta.dirname, "../..");
const peers = join(repo, "bench/peers");

export async function build() {
  await execa(process.execPath, ["scripts/build.mjs"], { cwd: repo });
}

/** A folder for the generated projects. The package is copied into it, because Vitest transforms a linked one. */
export function scratchFolder(keep) {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "retread-bench-")));
  const folder = join(parent, "projects");
  symlinkSync(join(repo, "node_modules"), join(parent, "node_modules"));
  for (const part of ["dist", "package.json"]) {
    cpSync(join(repo, part), join(folder, "node_modules/vitest-retread", part), { recursive: true });
  }
  process.once("SIGINT", () => process.exit(130));
  process.once("exit", () =>
    keep ? console.error(`Kept ${folder}`) : rmSync(parent, { recursive: true, force: true }),
  );
  return folder;
}

/** Makes the other tools importable in `folder`, installing them first unless this Node already has this lock file. */
export async function installPeers(folder) {
  const stamp = join(peers, "node_modules/.installed");
  const wanted = process.versions.modules + readFileSync(join(peers, "package-lock.json"), "utf8");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    console.error("Installing the other tools in bench/peers. evalite's SQLite may take minutes to compile.");
    await execa("npm", ["ci", "--ignore-scripts"], { cwd: peers });
    await execa("npm", ["rebuild", "better-sqlite3"], { cwd: peers });
    writeFileSync(stamp, wanted);
  }
  for (const name of Object.keys(JSON.parse(readFileSync(join(peers, "package.json"), "utf8")).dependencies)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    if (!existsSync(link)) symlinkSync(join(peers, "node_modules", name), link);
  }
}
