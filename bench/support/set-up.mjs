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

/** Runs npm in `bench/peers`, unless it has already done so for this lock file and this Node. */
async function npmOnce(args, env) {
  const stamp = join(peers, `node_modules/.done-${args[0]}`);
  const wanted = process.versions.modules + readFileSync(join(peers, "package-lock.json"), "utf8");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  console.error(`Running npm ${args.join(" ")} in bench/peers. This is needed once, and may take minutes.`);
  await execa("npm", args, { cwd: peers, env });
  writeFileSync(stamp, wanted);
}

/** Compiles evalite's SQLite against the headers that come with the running Node. */
export function compileSqlite() {
  const env = { npm_config_build_from_source: "true", npm_config_nodedir: resolve(process.execPath, "../..") };
  return npmOnce(["rebuild", "better-sqlite3"], env);
}

/** Makes the other tools importable in `folder`. */
export async function installPeers(folder) {
  await npmOnce(["ci", "--ignore-scripts"]);
  for (const name of Object.keys(JSON.parse(readFileSync(join(peers, "package.json"), "utf8")).dependencies)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    if (!existsSync(link)) symlinkSync(join(peers, "node_modules", name), link);
  }
}
