import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { AnyHarness } from "../harness/types.ts";
import { digest } from "../shared/digest.ts";
import { readText } from "../shared/files.ts";
import { requireLazily } from "../shared/lazy.ts";
import { escapeRegExp } from "../shared/text.ts";
import type { CaseDefinition, TestHost } from "./types.ts";

const UNHASHED = new Set([".git", "node_modules", "__pycache__", ".retread", "__baselines__"]);
const FIRST_TEST = /^.*\b(?:benchCase|describe|test|it)(?:\.\w+)*\(\s*[^\s)]+.*,/m;
/** Vite numbers a module's imports, so a function's text changes when an import is added above it. */
const IMPORT_NUMBER = /__vi(?:te_ssr)?_import_\d+__/g;

/**
 * The digest of what is known of a harness and its task without running it. It is the same on every machine. The names
 * of `models` are left out of the sources, so that editing one counts as a change of model and not of harness.
 */
export function harnessDigest({ options }: CaseDefinition, host: TestHost, models: readonly string[]): string {
  const { harness, prompt, input, workspaceTemplate } = options;
  const folder = workspaceTemplate && resolve(dirname(host.file), workspaceTemplate);
  const template = folder && host.once(`template\0${folder}`, () => folderDigest(folder));
  const task = textOf([prompt, input, template]).replaceAll(host.plan.settings.root, "");
  if (!harness) return digest(task);
  const code = harness.run.toString();
  const key = ["harness", host.file, code, harness.watch, models].join("\0");
  const sources = host.once(key, () => sourceDigest(harness, host, models));
  return digest([harness.name, versionOf(harness), sources, task].join("\0"));
}

/** The files that a harness's `watch` globs name. */
export function watchedFiles({ watch = [] }: AnyHarness, host: TestHost): string[] {
  if (watch.length === 0) return [];
  const cwd = dirname(host.file);
  return host.once(["watch", cwd, ...watch].join("\0"), () =>
    requireLazily<typeof import("tinyglobby")>("tinyglobby")
      .globSync(watch, { cwd, absolute: true, ignore: ["**/{node_modules,__pycache__}/**"] })
      .sort(),
  );
}

function sourceDigest(harness: AnyHarness, host: TestHost, models: readonly string[]): string {
  const quotedModel = new RegExp(`(["'\`])(?:${models.map(escapeRegExp).join("|")})\\1`, "g");
  const digestOf = (text: string): string => digest(text.replaceAll("\r\n", "\n").replace(quotedModel, "MODEL"));
  const { files, packages, inline } = host.sourcesOf(harness);
  const parts = [
    ...[...files, ...watchedFiles(harness, host)].map((file) =>
      host.once(`source\0${file}\0${models.join()}`, () => (existsSync(file) ? digestOf(readText(file)) : "")),
    ),
    ...packages.map((folder) => host.once(`package\0${folder}`, () => packageVersion(folder))),
  ];
  if (inline) {
    // The cases themselves are left out, so that adding one or editing a check is no change of harness.
    const aboveTheCases = readText(host.file).split(FIRST_TEST)[0]!;
    parts.push(digestOf(aboveTheCases), digestOf(harness.run.toString().replace(IMPORT_NUMBER, "")));
  }
  return digest(parts.sort().join());
}

function folderDigest(folder: string): string {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return "";
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !UNHASHED.has(name));
  const parts = entries.map((entry) => {
    const path = join(folder, entry.name);
    return entry.name + (entry.isFile() ? digest(readFileSync(path)) : entry.isDirectory() ? folderDigest(path) : "");
  });
  return digest(parts.sort().join());
}

function packageVersion(folder: string): string {
  const manifest = join(folder, "package.json");
  if (!existsSync(manifest)) return "";
  const { name, version } = JSON.parse(readFileSync(manifest, "utf8")) as { name?: string; version?: string };
  return `${name}@${version}`;
}

/** A harness that cannot tell its version, such as a CLI that is not installed, has already failed its trial. */
function versionOf({ version }: AnyHarness): string | undefined {
  try {
    return typeof version === "function" ? version() : version;
  } catch {
    return undefined;
  }
}

/** An input may be any value, also one that JSON cannot write. */
export function textOf(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    return requireLazily<typeof import("node:util")>("node:util").inspect(value, { depth: 8, maxArrayLength: null });
  }
}
