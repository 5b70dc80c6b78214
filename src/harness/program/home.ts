import { copyFileSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { GIT_CONFIG } from "../../shared/git-settings.ts";
import { shellWord } from "../../shared/text.ts";

/**
 * Where each version manager keeps its toolchains, unless its variable says otherwise. No folder that holds a login
 * belongs here, as `CARGO_HOME` does.
 */
const TOOLCHAIN_FOLDERS = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  UV_PYTHON_INSTALL_DIR: ".local/share/uv/python",
  NVM_DIR: ".nvm",
  FNM_DIR: ".local/share/fnm",
  VOLTA_HOME: ".volta",
  NODENV_ROOT: ".nodenv",
  COREPACK_HOME: ".cache/node/corepack",
  RBENV_ROOT: ".rbenv",
  GOENV_ROOT: ".goenv",
  SDKMAN_DIR: ".sdkman",
  ASDF_DATA_DIR: ".asdf",
  MISE_DATA_DIR: ".local/share/mise",
};

/** These choose among the toolchains. */
const VERSION_VARIABLE = /^(?:RUSTUP_TOOLCHAIN|GOTOOLCHAIN|(?:PY|RB|NOD|GO)ENV_VERSION|(?:ASDF|MISE)_\w+_VERSION)$/;

/** The variables that lead a program with a fresh home to the user's toolchains. */
export function toolchainVariables(): NodeJS.ProcessEnv {
  const { env } = process;
  const folders = Object.entries(TOOLCHAIN_FOLDERS).map(([name, path]) => [name, env[name] ?? ifThere(inHome(path))]);
  // Go's modules are read-only, so a home that held its own could not be removed.
  const modules = join(env.GOPATH?.split(delimiter)[0] || inHome("go"), "pkg/mod");
  return {
    ...Object.fromEntries([...folders, ...Object.entries(env).filter(([name]) => VERSION_VARIABLE.test(name))]),
    GOMODCACHE: env.GOMODCACHE ?? ifThere(modules),
  };
}

/** Gives a fresh home a git identity, and the packages that the user's holds, without the settings and logins beside them. */
export function furnishHome(home: string): void {
  writeFileSync(join(home, ".gitconfig"), GIT_CONFIG);
  // Agents run commands in login shells, where /etc/profile may replace PATH.
  const path = shellWord(process.env.PATH ?? "");
  const profile = `case "$PATH" in *${path}*) ;; *) export PATH=${path}:"$PATH" ;; esac\n`;
  if (process.env.PATH) for (const name of [".profile", ".zprofile"]) writeFileSync(join(home, name), profile);
  if (existsSync(inHome(".tool-versions"))) copyFileSync(inHome(".tool-versions"), join(home, ".tool-versions"));

  const cargo = process.env.CARGO_HOME ?? inHome(".cargo");
  const packages = {
    ".cargo/registry": join(cargo, "registry"),
    ".cargo/git": join(cargo, "git"),
    ".m2/repository": inHome(".m2/repository"),
  };
  for (const [name, folder] of Object.entries(packages)) {
    if (!existsSync(folder)) continue;
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(folder, join(home, name), "junction");
  }
  lendPythonPackages(home);
}

/** Python finds what `pip install --user` gave the user, and what the agent installs stays in its own home. */
function lendPythonPackages(home: string): void {
  const lib = join(process.env.PYTHONUSERBASE ?? inHome(".local"), "lib");
  for (const version of existsSync(lib) ? readdirSync(lib).filter((name) => name.startsWith("python")) : []) {
    const site = join(home, ".local/lib", version, "site-packages");
    mkdirSync(site, { recursive: true });
    writeFileSync(join(site, "user.pth"), `${join(lib, version, "site-packages")}\n`);
  }
}

function inHome(path: string): string {
  return join(homedir(), path);
}

function ifThere(path: string): string | undefined {
  return existsSync(path) ? path : undefined;
}
