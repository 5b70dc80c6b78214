import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { withNetwork } from "../network/context.ts";
import { configError, messageOf } from "../shared/errors.ts";
import { writeAtomic } from "../shared/files.ts";

/** No setting of the user's applies, and no clock or name enters a commit, so the same work gives the same ids. */
const ENVIRONMENT = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_EMAIL: "loop@retread.invalid",
  GIT_AUTHOR_DATE: "2000-01-01T00:00:00Z",
  GIT_COMMITTER_NAME: "retread",
  GIT_COMMITTER_EMAIL: "loop@retread.invalid",
  GIT_COMMITTER_DATE: "2000-01-01T00:00:00Z",
};
const BYTE_FOR_BYTE = "* -text -ident -filter -working-tree-encoding\n";
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

/** The loop's own git repository. A `.git` in the user's folder is never read or written. */
export class Repository {
  readonly #gitDir: string;
  readonly #template: string;
  readonly #index: string;

  /** `scratch` belongs to this process alone, so a kill leaves no lock for the next one. */
  constructor(gitDir: string, scratch: string, ignore: string[]) {
    this.#gitDir = gitDir;
    this.#template = join(scratch, "template");
    this.#index = join(scratch, "index");
    for (const root of [gitDir, this.#template]) {
      writeAtomic(join(root, "info/exclude"), `${ignore.join("\n")}\n`);
      writeAtomic(join(root, "info/attributes"), BYTE_FOR_BYTE);
    }
    for (const name of ["objects", "refs/heads"]) mkdirSync(join(gitDir, name), { recursive: true });
    writeAtomic(join(gitDir, "config"), "[core]\n\trepositoryformatversion = 0\n\tbare = true\n");
    writeAtomic(join(gitDir, "HEAD"), "ref: refs/heads/main\n");
  }

  /** Stores the sources in `folder`, and returns their tree. A file of `base` stays a source even if it is ignored. */
  snapshot(folder: string, base: string): string {
    this.#git(["read-tree", base]);
    // git stores a nested repository as a bare link, unless the index already holds a file inside it.
    for (;;) {
      const untracked = this.#git(["ls-files", "-z", "--others", "--exclude-standard"], { folder }).split("\0");
      const nested = untracked.filter((path) => path.endsWith("/"));
      if (nested.length === 0) break;
      const input = nested.map((path) => `100644 ${EMPTY_BLOB}\t${path}.retread-placeholder\0`).join("");
      this.#git(["update-index", "-z", "--index-info"], { folder, input });
    }
    this.#git(["add", "--all"], { folder });
    return this.#git(["write-tree"]).trim();
  }

  commit(tree: string, parent: string | undefined, author: string, message: string): string {
    const args = ["commit-tree", tree, ...(parent ? ["-p", parent] : []), "-m", message];
    return this.#git(args, { env: { GIT_AUTHOR_NAME: author } }).trim();
  }

  setMain(commit: string): void {
    writeAtomic(join(this.#gitDir, "refs/heads/main"), `${commit}\n`);
  }

  /** Replaces the content of `folder` with the files of `tree`. */
  checkOut(tree: string, folder: string): void {
    empty(folder);
    this.#git(["read-tree", tree]);
    this.#git(["checkout-index", "--all"], { folder });
  }

  /** Replaces the content of `folder` with a clone of `main` that has no history and no way back here. */
  clone(folder: string): void {
    empty(folder);
    const options = ["--quiet", "--depth=1", `--template=${this.#template}`, "--config=core.logAllRefUpdates=false"];
    run(["clone", ...options, pathToFileURL(this.#gitDir).href, folder], { cwd: folder });
    writeFileSync(join(folder, ".git/config"), "[core]\n\trepositoryformatversion = 0\n");
  }

  /** Each path that differs, with `A` for added, `D` for deleted, and another letter for changed. */
  changes(from: string, to: string): Map<string, string> {
    if (from === to) return new Map();
    const listing = this.#git(["diff-tree", "-r", "-z", "--name-status", from, to]);
    return new Map([...listing.matchAll(/(\w)\0([^\0]+)\0/g)].map(([, status = "", path = ""]) => [path, status]));
  }

  /** The tree `base`, with each file that differs between `from` and `to` as `to` has it. */
  overlay(base: string, from: string, to: string): string {
    const listing = this.#git(["diff-tree", "-r", "-z", from, to]);
    const input = listing.replace(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+\0)/g, "$1 $2\t$3");
    this.#git(["read-tree", base]);
    this.#git(["update-index", "-z", "--index-info"], { input });
    return this.#git(["write-tree"]).trim();
  }

  patch(from: string, to: string): string {
    return this.#git(["diff-tree", "--patch", from, to]);
  }

  files(tree: string): string[] {
    return [...this.changes(EMPTY_TREE, tree).keys()];
  }

  #git(args: string[], options: { folder?: string; input?: string; env?: NodeJS.ProcessEnv } = {}): string {
    const { folder, input } = options;
    const env = { GIT_DIR: this.#gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: this.#index, ...options.env };
    return run(args, { cwd: folder ?? this.#gitDir, input, env });
  }
}

function run(args: string[], options: { cwd: string; input?: string; env?: NodeJS.ProcessEnv }): string {
  const env = { PATH: process.env.PATH, ...ENVIRONMENT, ...options.env };
  try {
    return withNetwork(null, () =>
      execFileSync("git", args, { ...options, env, encoding: "utf8", stdio: "pipe", maxBuffer: 500_000_000 }),
    );
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") {
      throw configError("The loop keeps its history with git, which was not found. Install git, or add it to PATH.");
    }
    throw new Error(`The loop's history could not be kept in ${options.cwd}: ${messageOf(error)}`, { cause: error });
  }
}

function empty(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  mkdirSync(folder, { recursive: true });
}
