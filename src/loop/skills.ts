import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parse } from "yaml";
import { configError, messageOf } from "../shared/errors.ts";
import { readText } from "../shared/files.ts";
import { isObject } from "../shared/json.ts";
import { shorten } from "../shared/text.ts";

export interface Skill {
  source: string;
  /** The name of its file or folder. */
  name: string;
  /** The Markdown file, from the folder of skills. */
  entry: string;
  description: string;
}

/** Reads each skill's description: the one in its front matter, or else its first line. */
export function readSkills(paths: string[], baseDir: string): Skill[] {
  const names = new Set<string>();
  return paths.map((path) => {
    const source = resolve(baseDir, basename(path) === "SKILL.md" ? join(path, "..") : path);
    const name = basename(source);
    const isFolder = statSync(source, { throwIfNoEntry: false })?.isDirectory();
    const file = isFolder ? join(source, "SKILL.md") : source;
    if (!existsSync(file))
      throw configError(`The skill "${path}" is missing: there is no ${file}. Correct \`skills\`.`);
    if (names.has(name)) throw configError(`A role has two skills called "${name}". Rename one of them.`);
    names.add(name);
    return { source, name, entry: isFolder ? `${name}/SKILL.md` : name, description: shorten(describe(file), 300) };
  });
}

function describe(file: string): string {
  const [, frontMatter = "", body = ""] = /^(?:---\r?\n(.*?)\r?\n---)?(.*)/s.exec(readText(file)) ?? [];
  let fields: unknown;
  try {
    fields = parse(frontMatter);
  } catch (error) {
    throw configError(`The front matter of ${file} is not valid YAML: ${messageOf(error)}`);
  }
  if (isObject(fields) && typeof fields.description === "string") return fields.description.trim();
  return /[^\s#].*/.exec(body)?.[0] ?? "";
}
