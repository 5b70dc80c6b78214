import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Outside the repository, so that no CLI finds this project's packages or instructions above itself. */
export const installFolder = resolve(process.env.RETREAD_CLI_DIR ?? join(homedir(), ".cache/retread-agent-clis"));

/** A project that has Vitest and the packed package, and nothing else. */
export const packedProject = resolve(import.meta.dirname, "../../.retread/packed/project");

/** Each CLI's folder in `clis/`, and its program. `link` is the script that puts a native build in place. */
export const clis = {
  dsh: { program: "dsh" },
  pi: { program: "pi" },
  codex: { program: "codex" },
  opencode: { program: "opencode", link: "opencode-ai/postinstall.mjs" },
  "claude-code": { program: "claude", link: "@anthropic-ai/claude-code/install.cjs" },
};

/** The pinned copy of a CLI. */
export const bin = (name) => join(installFolder, name, "node_modules/.bin", clis[name].program);

/** A program of the Python environment that holds the packages pinned in `python/requirements.txt`. */
export const pythonBin = (name) => join(installFolder, "python/bin", name);
