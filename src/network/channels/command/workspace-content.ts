import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { digest } from "../../../shared/digest.ts";
import { ignoredBy } from "../../../shared/ignored-paths.ts";
import { changedPaths, contentOf, ifThere, type Listing, listFolder } from "./files.ts";

/** A file up to this size is stored as text, so that the times and ids in it can be told from a change. */
const LARGEST_TEXT = 4096;

/** The folder in which an execution's commands run. */
export interface WatchedWorkspace {
  readonly path: string;
  readonly parent: string;
  readonly exists: boolean;
  /** Globs of the files that are never compared. */
  readonly ignored: string[];
}

/**
 * The workspace as a command finds it. What the template and the harness put there is kept apart from what earlier
 * commands wrote, which follows from those commands as their output does.
 */
export class WorkspaceContent {
  readonly #workspace: WatchedWorkspace;
  readonly #stable: (text: string) => string;
  readonly #commit: string | undefined;
  readonly #digests = new Map<string, string>();
  readonly #byCommands = new Set<string>();
  /** What a command wrote that is still running, or that left a process, such as a server's log. */
  readonly #logs = new Set<string>();
  #listing: Listing = new Map();

  /** Make it before the harness starts. */
  constructor(workspace: WatchedWorkspace, stable: (text: string) => string) {
    this.#workspace = workspace;
    this.#stable = stable;
    this.#commit = workspace.exists ? commitAt(join(workspace.path, ".git")) : undefined;
  }

  /** Takes note of what has changed since the last look, as the work of `author`. Gives the paths. */
  look(author: "harness" | "command" | "lasting command"): string[] {
    const { path: root, ignored } = this.#workspace;
    const isIgnored = ignoredBy(ignored);
    const listing = listFolder(root, isIgnored);
    const changed = changedPaths(this.#listing, listing);
    for (const path of changed) {
      const hasGrown = Number.parseInt(listing.get(path) ?? "") > Number.parseInt(this.#listing.get(path) ?? "");
      if (author === "lasting command") this.#logs.add(path);
      if (author !== "harness") this.#byCommands.add(path);
      else if (!(hasGrown && this.#logs.has(path))) {
        this.#byCommands.delete(path);
        // Git keeps no empty folder, so a clone of the template would lack it.
        if ((listing.get(path) ?? this.#listing.get(path)) !== "folder") this.#digests.set(path, this.#digestOf(path));
      }
    }
    this.#listing = listing;
    return changed;
  }

  /** Stands for the template and all that the harness has written. */
  get digest(): string {
    const files = [...this.#digests].map(([path, content]) => `${this.#stable(path)} ${content}`);
    return digest(JSON.stringify([this.#commit, files.sort()]));
  }

  /** The files that earlier commands wrote and that have one of these names. */
  named(words: string[]): Record<string, string> | undefined {
    const names = new Set(words.map((word) => basename(word)));
    const files = [...this.#byCommands]
      .filter((path) => names.has(basename(path)) && !this.#logs.has(path) && /^\d/.test(this.#listing.get(path) ?? ""))
      .sort()
      .map((path): [string, string] => {
        const content = contentOf(join(this.#workspace.path, path));
        const isText = content && content.length <= LARGEST_TEXT && isUtf8(content);
        return [path, isText ? content.toString() : `digest${this.#digestOf(path).replace(/\d/g, spell)}`];
      });
    return files.length > 0 ? Object.fromEntries(files) : undefined;
  }

  #digestOf(path: string): string {
    const file = join(this.#workspace.path, path);
    const content = contentOf(file);
    if (!content) return "deleted";
    const isProgram = ((ifThere(() => lstatSync(file).mode) ?? 0) & 0o100) !== 0;
    return digest(isUtf8(content) ? this.#stable(content.toString()) : content) + (isProgram ? "x" : "");
  }
}

/** Without digits, a digest that differs is not taken for a fresh id. */
function spell(digit: string): string {
  return ` ${"ghijklmnop"[Number(digit)]} `;
}

/** The branch and commit that a repository has checked out. */
function commitAt(git: string): string | undefined {
  const read = (path: string): string | undefined => ifThere(() => readFileSync(join(git, path), "utf8").trim());
  const head = read("HEAD");
  const branch = head?.match(/^ref: (.+)/)?.[1];
  if (!branch) return head;
  const packed = (): string | undefined =>
    read("packed-refs")
      ?.split("\n")
      .find((line) => line.endsWith(` ${branch}`))
      ?.split(" ")[0];
  return `${branch} ${read(branch) ?? packed()}`;
}
