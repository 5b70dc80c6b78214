import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { digest } from "../../shared/digest.ts";
import { applyEdits, type Edit, followsWord, occurrences, withoutOverlaps } from "../../shared/edits.ts";

export const OPENING = "{{retread:";
const PLACEHOLDER = /\{\{retread:([\w.-]+?)(?::(url|component))?\}\}/g;
const FILE_URL = "file://";

/** The folders that differ between machines. Unlike what a run makes, their paths may also stand in a text as constants. */
const MACHINE_FOLDERS = ["root", "tmp", "home"];

export interface Search {
  /** In a request, any path may be taken for the machine's, because a replay also accepts it as it was. */
  inRequest?: boolean;
  /** The names of machine folders whose paths are constants in this text. */
  constants?: string[];
}

/** The values that the runner made, such as the workspace's path. A cassette holds placeholders for them. */
export class KnownValues {
  /** Text that happens to look like a placeholder is itself stored as one. */
  readonly #values = new Map([["literal", OPENING]]);
  /** The names whose placeholders this run has met or made. */
  readonly used = new Set<string>();
  readonly #recordedFolders: Readonly<Record<string, string>>;
  /** The recording's own paths for machine folders, as far as this run has sent them as constants. */
  readonly #sentAsRecorded = new Map<string, string>();
  readonly #sentAsCurrent = new Set<string>();

  /** `recordedFolders` is what `folderMarks` gave for the recording. */
  constructor(recordedFolders: Readonly<Record<string, string>> = {}) {
    this.#recordedFolders = recordedFolders;
  }

  /** A name that already has another value is numbered: `gateway`, then `gateway-2`. */
  add(name: string, value: string): void {
    if (value.length < 2 || [...this.#values.values()].includes(value)) return;
    const base = name.replace(/[^\w.-]/g, "-");
    let free = base;
    for (let number = 2; this.#values.has(free); number++) free = `${base}-${number}`;
    this.#values.set(free, value);
  }

  /** Where `text` holds a known value, as edits that put its placeholder there. */
  find(text: string, { inRequest = false, constants = [] }: Search = {}): Edit[] {
    let edits: Edit[] = [];
    for (const [name, value] of [...this.#values, ...this.#recordedPathsIn(text)]) {
      if (constants.includes(name)) continue;
      for (const [written, form] of formsOf(name, value)) {
        if (!text.includes(written)) continue;
        // In a file URL the encoding goes without saying, so the placeholder is the same whether or not the path needs any.
        const found = occurrences(text, written, "").map((edit) => ({
          ...edit,
          text: `${OPENING}${name}${text.endsWith(FILE_URL, edit.start) ? "" : form}}}`,
        }));
        edits = edits.concat(
          value.startsWith("/") ? found.filter((edit) => isPath(text, edit, name, value, inRequest)) : found,
        );
      }
    }
    const found = withoutOverlaps(edits);
    for (const edit of found) this.used.add(nameIn(edit.text));
    return found;
  }

  hide(text: string, search?: Search): string {
    return applyEdits(text, this.find(text, search));
  }

  /** Puts this run's values in place of the placeholders. */
  expand(text: string): string {
    return this.#expand(text, (name) => this.#values.get(name));
  }

  /** As `expand`, but a folder that this run has only sent as a constant stays the constant. */
  expandReply(text: string): string {
    return this.#expand(
      text,
      (name) => (!this.#sentAsCurrent.has(name) && this.#sentAsRecorded.get(name)) || this.#values.get(name),
    );
  }

  /**
   * A text of this run with its paths as `expand` would write them: this machine's folders in place of the recording's,
   * which it may hold as constants, and one encoding for file URLs.
   */
  withCurrentFolders(sent: string): string {
    const paths = this.#recordedPathsIn(sent);
    for (const [name, path] of paths) this.#sentAsRecorded.set(name, path);
    return paths.length > 0 || sent.includes(FILE_URL) ? this.expand(this.hide(sent, { inRequest: true })) : sent;
  }

  /** Notes that this run has sent a recorded text with its own values in it. */
  noteSent(stored: string): void {
    for (const [, name] of stored.matchAll(PLACEHOLDER)) this.#sentAsCurrent.add(name!);
  }

  /** For each machine folder that was used, its path's length and digest: enough to know the path, without showing it. */
  folderMarks(): Record<string, string> {
    const used = [...this.#values].filter(([name]) => MACHINE_FOLDERS.includes(name) && this.used.has(name));
    return Object.fromEntries(used.map(([name, path]) => [name, markOf(this.#sentAsRecorded.get(name) ?? path)]));
  }

  /** The placeholders that were used, with what they stand for in this run. */
  renamings(): { recorded: string; current: string }[] {
    return [...this.#values]
      .filter(([name]) => this.used.has(name) && name !== "literal")
      .map(([name, current]) => ({ recorded: `${OPENING}${name}}}`, current }));
  }

  #expand(text: string, valueOf: (name: string) => string | undefined): string {
    if (!text.includes(OPENING)) return text;
    return text.replace(PLACEHOLDER, (placeholder, name: string, form: string | undefined, index: number) => {
      const value = valueOf(name);
      this.used.add(name);
      if (value === undefined) return placeholder;
      if (value.startsWith("/") && text.endsWith(FILE_URL, index)) return pathToFileURL(value).pathname;
      return form === "url" ? encodeURI(value) : form ? encodeURIComponent(value) : value;
    });
  }

  /** The recording machine's folders that `text` holds, where they differ from this machine's. */
  #recordedPathsIn(text: string): [string, string][] {
    return Object.entries(this.#recordedFolders).flatMap(([name, mark]): [string, string][] => {
      if (!text.includes("/") || mark === markOf(this.#values.get(name) ?? "")) return [];
      const length = Number.parseInt(mark);
      const candidates = new Set<string>();
      for (let start = text.indexOf("/"); start !== -1; start = text.indexOf("/", start + 1)) {
        if (!followsWord(text, start) && !/[\w-]/.test(text[start + length] ?? ""))
          candidates.add(text.slice(start, start + length));
      }
      const path = [...candidates].find((candidate) => markOf(candidate) === mark);
      return path ? [[name, path]] : [];
    });
  }
}

export function nameIn(placeholder: string): string {
  return placeholder.slice(OPENING.length).replace(/[:}].*/, "");
}

function markOf(path: string): string {
  return `${path.length} ${digest(path).slice(0, 12)}`;
}

const forms = new Map<string, [string, string][]>();

/** How a value may be written, each way with the ending of its placeholder's name. */
function formsOf(name: string, value: string): [string, string][] {
  if (!value.startsWith("/")) return [[value, ""]];
  const make = (): [string, string][] => [
    [value, ""],
    [encodeURIComponent(value), ":component"],
    ...[...new Set([encodeURI(value), pathToFileURL(value).pathname, new URL(FILE_URL + value).pathname])]
      .filter((encoded) => encoded !== value)
      .map((encoded): [string, string] => [encoded, ":url"]),
  ];
  if (!MACHINE_FOLDERS.includes(name))
    return /^[\w/.-]+$/.test(value)
      ? [
          [value, ""],
          [value.replaceAll("/", "%2F"), ":component"],
        ]
      : make();
  if (!forms.has(value)) forms.set(value, make());
  return forms.get(value)!;
}

/** Whether a path stands whole at this place, and is about this machine. */
function isPath(text: string, { start, end }: Edit, name: string, path: string, inRequest: boolean): boolean {
  const rest = text.slice(end, end + 256);
  if (/^(?:[\w-]|\.\w)/.test(rest)) return false;
  // What the run made is unique wherever it stands, as in a diff's `a/tmp/…`.
  if (!MACHINE_FOLDERS.includes(name)) return true;
  if (followsWord(text, start)) return false;
  if (inRequest || path.lastIndexOf("/") > 0) return true;
  // A one-word folder such as `/app` or `/tmp` also stands in text that is not about this machine, such as a route.
  if (name === "tmp") return /^\/[\w.-]*[-_][A-Za-z0-9]{6}\b/.test(rest);
  const child = /^\/[\w.-]*\w/.exec(rest)?.[0];
  return name === "root" && (child === undefined || existsSync(path + child));
}
