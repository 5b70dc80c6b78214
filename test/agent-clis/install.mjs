// Installs the agents pinned in `clis/` and `python/`, apart from the main package, and the programs that their tests need.
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { clis, installFolder, pythonBin } from "./clis.mjs";

const run = execa({ stdio: ["ignore", "inherit", "inherit"] });

const debianPackages = { bwrap: "bubblewrap", cc: "gcc", curl: "curl", ip: "iproute2", unshare: "util-linux" };
const onPath = (program) => process.env.PATH.split(":").some((folder) => existsSync(join(folder, program)));
const missing = Object.keys(debianPackages).filter((program) => !onPath(program));
if (missing.length > 0) {
  const packages = missing.map((program) => debianPackages[program]);
  if (process.getuid() !== 0) throw new Error(`These tests need: sudo apt-get install ${packages.join(" ")}`);
  await run`apt-get update -qq`;
  await run`apt-get install -y -qq ${packages}`;
}

for (const [name, { link }] of Object.entries(clis)) {
  const pinned = join(import.meta.dirname, "clis", name);
  const folder = join(installFolder, name);
  const stamp = join(folder, "installed-lock.json");
  const lock = readFileSync(join(pinned, "package-lock.json"), "utf8");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) continue;

  console.log(`Installing ${name} in ${folder}`);
  rmSync(stamp, { force: true });
  mkdirSync(folder, { recursive: true });
  for (const file of ["package.json", "package-lock.json"]) copyFileSync(join(pinned, file), join(folder, file));
  // Resolving dsh's peers takes npm minutes, so its package.json lists the ones that it needs.
  await run({ cwd: folder })`npm ci --legacy-peer-deps --ignore-scripts --no-audit --no-fund`;
  if (link) {
    // The script starts the CLI to check it, so it is isolated as the tests are.
    const home = mkdtempSync(join(tmpdir(), "retread-install-"));
    const isolated = run({ env: { PATH: process.env.PATH, HOME: home }, extendEnv: false });
    await isolated`unshare -rn ${process.execPath} ${join(folder, "node_modules", link)}`;
    rmSync(home, { recursive: true });
  }
  writeFileSync(stamp, lock);
}

if (!existsSync(pythonBin("uv"))) {
  await run`micromamba create --yes --quiet --prefix ${join(installFolder, "python")} --channel conda-forge python=3.12 uv`;
}
const requirements = join(import.meta.dirname, "python/requirements.txt");
await run`${pythonBin("uv")} pip install --quiet --python ${pythonBin("python")} --requirement ${requirements}`;
