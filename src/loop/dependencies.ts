import { existsSync, lstatSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { copyTree } from "../shared/copy-tree.ts";

/** Installed packages are too big for the history, so they travel beside it: from the user, then from the developer. */
export class Dependencies {
  readonly #paths: string[];
  readonly #workspace: string;
  readonly #store: string;

  constructor(paths: string[], workspace: string, store: string) {
    this.#paths = paths;
    this.#workspace = workspace;
    this.#store = store;
  }

  copyInto(folder: string): void {
    for (const path of this.#paths) {
      const source = [this.#store, this.#workspace].map((root) => join(root, path)).find(existsSync);
      if (source && !existsSync(join(folder, path))) copyTree(source, join(folder, path));
    }
  }

  /** Keeps what the developer has installed in `folder`. */
  keepFrom(folder: string): void {
    for (const path of this.#paths) {
      if (!lstatSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory()) continue;
      const kept = join(this.#store, path);
      rmSync(`${kept}.new`, { recursive: true, force: true });
      copyTree(join(folder, path), `${kept}.new`);
      rmSync(kept, { recursive: true, force: true });
      renameSync(`${kept}.new`, kept);
    }
  }
}
