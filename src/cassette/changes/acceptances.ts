import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { digest } from "../../shared/digest.ts";
import { configError } from "../../shared/errors.ts";
import { readJson, writeAtomic } from "../../shared/files.ts";
import { shortDiff } from "./to-changes.ts";
import type { FoundChange } from "./types.ts";

const acceptanceFile = z.object({ hunks: z.array(z.string().check(z.regex(/^[\da-f]{16}(?: [\da-f]{16})*$/))) });
const FIX = "Restore it from version control, or delete it and run `retread accept` again.";

export function acceptancesDir(cassettesDir: string): string {
  return join(cassettesDir, "accepted");
}

/** The names of the files in a folder of acceptances. */
export function acceptanceNames(folder: string): string[] {
  return (existsSync(folder) ? readdirSync(folder) : []).filter((name) => /^[^.].*\.json$/.test(name)).sort();
}

/** Gives the file's path. It is named by its content, so that two branches never write different files of one name. */
export function writeAcceptance(change: FoundChange, folder: string, outputDir?: string): string {
  const { id, where, hunks } = change;
  const text = `${JSON.stringify({ change: id, where, diff: shortDiff(change).split("\n"), hunks }, null, 2)}\n`;
  const words = where.toLowerCase().match(/[a-z\d_]+/g) ?? [];
  const path = join(folder, `${words.slice(1).join("-").slice(0, 60)}-${digest(text).slice(0, 10)}.json`);
  writeAtomic(path, text, outputDir);
  return path;
}

/** Hunks that were accepted together, and the file that says so. */
interface Accepted {
  name: string;
  digests: string[];
}

/** The accepted changes of a project. The files are read when a request first differs. */
export class Acceptances {
  readonly #folder: string;
  readonly #shown: (path: string) => string;
  #byFirstDigest: Map<string, Accepted[]> | undefined;

  constructor(folder: string, shown: (path: string) => string) {
    this.#folder = folder;
    this.#shown = shown;
  }

  get exist(): boolean {
    return (this.#byFirstDigest ??= this.#read()).size > 0;
  }

  /**
   * The hunks that no acceptance covers, and the names of those that cover the others. Hunks that were accepted together
   * count only together: a sentence that was allowed to move may not just go.
   */
  cover(digests: string[]): { left: string[]; used: string[] } {
    const index = (this.#byFirstDigest ??= this.#read());
    const fitting = [...new Set(digests)]
      .flatMap((first) => index.get(first) ?? [])
      .filter((accepted) => accepted.digests.every((each) => digests.includes(each)));
    const covered = new Set(fitting.flatMap((accepted) => accepted.digests));
    return { left: digests.filter((each) => !covered.has(each)), used: fitting.map(({ name }) => name) };
  }

  #read(): Map<string, Accepted[]> {
    const index = new Map<string, Accepted[]>();
    for (const name of acceptanceNames(this.#folder)) {
      const path = join(this.#folder, name);
      const { data } = acceptanceFile.safeParse(readJson(path, this.#shown(path), FIX));
      if (!data)
        throw configError(`${this.#shown(path)} is not an acceptance: it has no list of digests as "hunks".\n${FIX}`);
      for (const digests of data.hunks.map((entry) => entry.split(" ")))
        index.set(digests[0]!, [...(index.get(digests[0]!) ?? []), { name, digests }]);
    }
    return index;
  }
}
