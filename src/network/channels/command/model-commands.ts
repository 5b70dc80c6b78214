import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, join, resolve, sep } from "node:path";
import type { Call } from "../../../cassette/types.ts";
import { isObject } from "../../../shared/json.ts";
import { shellWord } from "../../../shared/text.ts";
import type { Start } from "./types.ts";

const SHELL = /^(?:ba|da|z|k|a)?sh$/;
const INSTALLED = /\/(?:node_modules|site-packages|\.?venv)\//;
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"';&|<>()`=])+/g;

export interface ModelCommand {
  text: string;
  /** The shell and its options. Empty for a plain argument list. */
  shell: string;
  exports?: string;
}

/** Tells the commands that the model wrote from the harness's own. */
export class ModelCommands {
  readonly #calls: readonly Call[];
  readonly #read = new Set<Call>();
  /** For each tool call whose command has not been run, every text that could be one. */
  readonly #open: Set<string>[] = [];

  constructor(calls: readonly Call[]) {
    this.#calls = calls;
  }

  /** Whether a reply is still arriving. A harness may run its first tool call before its end. */
  get isReplying(): boolean {
    return this.#calls.some((call) => call.kind === "model" && call.answeredAt && !call.endedAt && !call.decoded);
  }

  find(start: Start): ModelCommand | undefined {
    return this.#search(start)?.command;
  }

  /** As `find`, once for each text, so that the same command is the harness's own when it runs it again. */
  claim(start: Start): ModelCommand | undefined {
    const found = this.#search(start);
    found?.texts.delete(found.written);
    return found?.command;
  }

  #search({ argv, unwrap }: Start): { command: ModelCommand; texts: Set<string>; written: string } | undefined {
    for (const call of this.#calls) {
      if (!call.decoded || call.judge || this.#read.has(call)) continue;
      this.#read.add(call);
      for (const { args } of call.decoded.toolCalls) this.#open.push(new Set(textsIn(args)));
    }
    const isScript = SHELL.test(basename(argv[0]!)) && /^-[a-z]*c[a-z]*$/.test(argv.at(-2) ?? "");
    const script = argv.at(-1)!;
    const { text: inner = script, exports } = unwrap?.(script) ?? {};
    const command = isScript
      ? { text: inner.trim(), shell: [basename(argv[0]!), ...argv.slice(1, -1)].join(" "), exports }
      : { text: argv.map(shellWord).join(" "), shell: "" };
    const isIt = (text: string): boolean =>
      text === command.text ||
      (!isScript && text.startsWith(argv[0]!) && argumentsOf(text).join("\0") === argv.join("\0"));
    for (const texts of this.#open.toReversed()) {
      const written = [...texts].find(isIt);
      if (written !== undefined) return { command, texts, written };
    }
    return undefined;
  }
}

/** Every string in a tool call's arguments, every list of words, and each such list after each string beside it. */
function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value.trim()];
  const members: unknown[] = Array.isArray(value) ? value : isObject(value) ? Object.values(value) : [];
  const lists = members.filter(isWords);
  const programs = members.filter((member) => typeof member === "string");
  const argvs = isWords(value) ? [value] : programs.flatMap((program) => lists.map((list) => [program, ...list]));
  return [...members.flatMap(textsIn), ...argvs.map((argv) => argv.map(shellWord).join(" "))];
}

function isWords(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === "string");
}

/** A text as a harness would split it into arguments. */
function argumentsOf(text: string): string[] {
  return (text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map(unquoted);
}

function unquoted(word: string): string {
  return word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");
}

/** The words of a command, also those inside quotes, with its variables and `~` filled in. */
export function wordsOf(text: string, { env }: Start): string[] {
  const filled = text.replace(/\$\{?(\w+)\}?/g, (whole, name: string) => env[name] ?? whole);
  const words = [...(filled.match(WORD) ?? []).map(unquoted), ...filled.split(/[\s"';&|<>()`=]+/)];
  const paths = words.filter((word) => word !== "" && word.length < 256 && !word.includes("\0"));
  return [...new Set(paths.map((word) => word.replace(/^~(?=\/|$)/, env.HOME ?? "~")))];
}

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder + sep);
}

/** Whether a command names a file of the user's project, by its path or on `PATH`. What is only installed there is none. */
export function usesProject(words: string[], { cwd, env }: Start, root: string, runFolder: string): boolean {
  const realRoot = existsSync(root) ? realpathSync(root) : root;
  const folders = (env.PATH ?? "").split(delimiter).map((folder) => resolve(cwd, folder));
  return words
    .flatMap((word) => [resolve(cwd, word), ...(/^\w[\w.-]*$/.test(word) ? folders.map((bin) => join(bin, word)) : [])])
    .filter((path) => existsSync(path))
    .map((path) => realpathSync(path))
    .some(
      (path) => isWithin(realRoot, path) && !isWithin(runFolder, path) && !INSTALLED.test(path.slice(realRoot.length)),
    );
}
