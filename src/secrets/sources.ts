import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { isSecretVariable, partsOf, secretValues, type Variables } from "./variables.ts";
import { SHORTEST_SECRET } from "./words.ts";

const ENV_FILE = /(?:^|\/)(?:\.env(?:\.[\w.-]+)?|[\w.-]+\.env|\.envrc|\.dev\.vars)$/;
const SAMPLE_FILE = /\b(?:example|sample|template|dist)\b[^/]*$/;
const LARGEST_FILE = 2 ** 20;
/** In a `.env` file, a long run of letters and digits is a secret under any name. */
const GENERATED = /^(?=.*\d)(?=.*[A-Za-z])[\w+/=-]*[A-Za-z\d]{24}[\w+/=-]*$/;

export function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path) && !SAMPLE_FILE.test(path);
}

/** A value that a variable holds, whole or as a part. */
export interface Source {
  /** As a cassette's `from` lists it. */
  id: string;
  variable: string;
  /** The template's file that sets the variable. Missing for the environment. */
  file: string | undefined;
  value: string;
}

/** Where a run keeps its secrets: the environment, and the `.env` files of its workspace template. */
export class Sources {
  /** The text of each such file, by its path in the template. */
  readonly files = new Map<string, string>();
  readonly #variables = new Map<string | undefined, Variables>([[undefined, process.env]]);

  /** `paths` are those of the template's files. */
  constructor(template = "", paths: Iterable<string> = []) {
    for (const path of paths) {
      if (!isEnvFile(path)) continue;
      const stats = statSync(join(template, path), { throwIfNoEntry: false });
      if (stats?.isFile() && stats.size <= LARGEST_FILE) this.addFile(path, readFileSync(join(template, path), "utf8"));
    }
  }

  addFile(path: string, text: string): void {
    this.files.set(path, text);
    this.#variables.set(path, parseEnv(text) as Variables);
  }

  secretsInFiles(): string[] {
    return [...this.files.keys()].flatMap((path) => {
      const variables = this.#variables.get(path)!;
      const generated = Object.values(variables).filter((value) => value!.length <= 200 && GENERATED.test(value!));
      return [...secretValues(variables).map(([, value]) => value), ...(generated as string[])];
    });
  }

  /** This run's value for a source's id. */
  valueOf(id: string): string | undefined {
    const [, file, variable, part] = /^(?:(.*):)?(.*?)(?:\.(\d+))?$/s.exec(id)!;
    const value = this.#variables.get(file)?.[variable!]?.trim();
    return (value && part ? partsOf(variable!, value)[Number(part) - 1] : value) || undefined;
  }

  /** The sources of each value. Those that are named like a secret come first. */
  byValue(): Map<string, Source[]> {
    const sources = [...this.#variables].flatMap(([file, variables]) =>
      Object.entries(variables).flatMap(([variable, text = ""]): Source[] => {
        const id = file === undefined ? variable : `${file}:${variable}`;
        const value = text.trim();
        const parts = partsOf(variable, value).map((part, index) => ({ id: `${id}.${index + 1}`, value: part }));
        const whole = value.length >= SHORTEST_SECRET || isSecretVariable(variable) ? [{ id, value }] : [];
        return [...whole, ...parts].map((source) => ({ ...source, variable, file }));
      }),
    );
    const rank = ({ variable }: Source): number => Number(!isSecretVariable(variable));
    const byValue = new Map<string, Source[]>();
    for (const source of sources.sort((a, b) => rank(a) - rank(b) || (a.id < b.id ? -1 : 1)))
      byValue.set(source.value, [...(byValue.get(source.value) ?? []), source]);
    return byValue;
  }
}
