import { readdirSync, readlinkSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { changedPaths, ifThere, type Listing, listFolder, stampOf } from "./files.ts";
import { isWithin } from "./model-commands.ts";
import type { Start } from "./types.ts";

/** What test runners and compilers keep only to be faster the next time. */
const CACHE = /(?:^|\/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|node_modules\/\.(?:cache|vite|vite-temp|vitest))$/;
const CLI_STATE = /^\.claude\.json|^claude-\w+-cwd$|^\.bash_history$/;
const STARTS_PROCESS = /(?<![&>|])&(?![&>])|\b(?:nohup|setsid|daemon|detach|start|kill|pkill)\b/;

/** Watches what one command does besides printing, which decides whether a replay may leave it out. */
export class EffectWatch {
  readonly #list: () => Listing;
  readonly #files: Listing;

  constructor(words: string[], { env }: Start, workspace: { path: string; parent: string }) {
    // A run's own home and temp folder also hold the CLI's logs, so only the files at their top count.
    const own = [env.HOME, env.TMPDIR].filter((folder) => folder && isWithin(workspace.parent, folder)) as string[];
    const named = words.filter((word) => isAbsolute(word) && !/^\/(?:dev|proc)\//.test(word));
    this.#list = () => {
      const tops = own.flatMap((folder) =>
        (ifThere(() => readdirSync(folder)) ?? [])
          .filter((name) => !CLI_STATE.test(name))
          .map((name) => join(folder, name)),
      );
      const outside = [...named, ...tops.filter((path) => stampOf(path) !== "folder")];
      // A cache may be the first thing in `node_modules`.
      const inside = [...listFolder(workspace.path, (path) => CACHE.test(path))].filter(
        ([path]) => path !== "node_modules",
      );
      return new Map([...inside, ...outside.map((path): [string, string] => [path, stampOf(path)])]);
    };
    this.#files = this.#list();
  }

  get hasChangedFiles(): boolean {
    return changedPaths(this.#files, this.#list()).length > 0;
  }
}

/** The processes that commands have left running in one run's folders. */
export class LeftProcesses {
  readonly #folders: Set<string>;
  readonly #left = new Set<string>();

  constructor(folder: string) {
    this.#folders = new Set([folder]);
  }

  get areAlive(): boolean {
    return [...this.#left].some((pid) => process.platform !== "linux" || this.#isHere(pid));
  }

  /** Call it as a command starts. The function that it gives says, at its end, whether it has left a process. */
  watch(command: string, workdir?: string): () => boolean {
    if (workdir) this.#folders.add(workdir);
    // Only Linux tells cheaply where a process runs. Elsewhere the command's text has to.
    if (process.platform !== "linux") return () => STARTS_PROCESS.test(command) && Boolean(this.#left.add(command));
    const before = new Set(readdirSync("/proc"));
    return () => {
      const left = readdirSync("/proc").filter((pid) => !before.has(pid) && this.#isHere(pid));
      for (const pid of left) this.#left.add(pid);
      return left.length > 0;
    };
  }

  #isHere(pid: string): boolean {
    const cwd = ifThere(() => readlinkSync(`/proc/${pid}/cwd`)) ?? "";
    return [...this.#folders].some((folder) => isWithin(folder, cwd));
  }
}
