import { execFileSync } from "node:child_process";
import { withNetwork } from "../../network/context.ts";

/** A file that a commit changed. */
export interface CommittedFile {
  path: string;
  /** Git's mode, which is all zeros for a deleted file. */
  mode: string;
  id: string;
}

const MOST_OUTPUT_BYTES = 512 * 2 ** 20;

/** Reads a repository with plumbing commands alone, which run no hook and heed no user's settings. */
export class GitReader {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The object that each branch and tag names. HEAD has its branch's name, or its commit when it is detached. */
  refs(): Map<string, string> {
    const lines = this.#lines(["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags"]);
    const refs = new Map(lines.map((line) => line.split(" ") as [string, string]));
    try {
      return refs.set("HEAD", this.#lines(["symbolic-ref", "--quiet", "HEAD"])[0]!);
    } catch {
      return refs.set("HEAD", this.#lines(["rev-parse", "HEAD"])[0]!);
    }
  }

  /** The parents of the latest commits that `tips` reach and `known` do not. */
  parents(tips: string[], known: string[], most: number): Map<string, string[]> {
    const input = [...tips, ...known.map((id) => `^${id}`)];
    const lines = this.#lines(
      ["rev-list", "--parents", "--topo-order", `--max-count=${most}`, "--ignore-missing", "--stdin"],
      input,
    );
    return new Map(lines.map((line) => line.split(" ")).map(([id, ...parents]) => [id!, parents]));
  }

  /** What each commit changed since its first parent. */
  changes(commits: ReadonlyMap<string, string[]>): Map<string, CommittedFile[]> {
    const input = [...commits].map(([id, [parent]]) => (parent ? `${id} ${parent}` : id));
    const flags = ["-r", "-z", "--root", "--always", "--no-renames", "--no-abbrev", "--stdin"];
    const fields = this.#run(["diff-tree", ...flags], input)
      .toString()
      .split("\0");
    const changes = new Map<string, CommittedFile[]>();
    let files: CommittedFile[] = [];
    for (let index = 0; index < fields.length - 1; index++) {
      const [first, mode, , id] = fields[index]!.split(" ");
      if (first!.startsWith(":")) files.push({ path: fields[++index]!, mode: mode!, id: id! });
      else changes.set(first!, (files = []));
    }
    return changes;
  }

  /** The content of each of these objects that exists. */
  objects(ids: Iterable<string>): Map<string, Buffer> {
    const output = this.#run(["cat-file", "--batch"], [...new Set(ids)]);
    const objects = new Map<string, Buffer>();
    for (let at = 0; at < output.length;) {
      const start = output.indexOf("\n", at) + 1;
      const [id, , size] = output.toString("utf8", at, start - 1).split(" ");
      if (size !== undefined) objects.set(id!, output.subarray(start, start + Number(size)));
      at = size === undefined ? start : start + Number(size) + 1;
    }
    return objects;
  }

  #lines(args: string[], input?: string[]): string[] {
    return this.#run(args, input).toString().split("\n").filter(Boolean);
  }

  #run(args: string[], input: string[] = []): Buffer {
    // With no protocol allowed, a partial clone fetches nothing.
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_ALLOW_PROTOCOL: "" };
    return git(["--git-dir", this.#folder, "-c", "core.fsmonitor=", ...args], env, input);
  }
}

/** The names that `git init` may have given to a first branch, by its version and by this user's settings. */
export function defaultBranches(): string[] {
  const configured = git(["config", "--default", "master", "--get", "init.defaultBranch"], process.env, []);
  return ["master", "main", configured.toString().trim()];
}

function git(args: string[], env: NodeJS.ProcessEnv, lines: string[]): Buffer {
  const input = lines.map((line) => `${line}\n`).join("");
  return withNetwork(null, () =>
    execFileSync("git", args, { env, input, stdio: "pipe", maxBuffer: MOST_OUTPUT_BYTES }),
  );
}
