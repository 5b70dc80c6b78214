import { existsSync } from "node:fs";
import { applyEdits, type Edit, followsWord, occurrences, withoutOverlaps } from "../../shared/edits.ts";

const OPENING = "{{retread:";
const PLACEHOLDER = /\{\{retread:([\w.-]+?)(:url)?\}\}/g;

/** The values that the runner made, such as the workspace's path. A cassette holds placeholders for them. */
export class KnownValues {
  /** Text that happens to look like a placeholder is itself stored as one. */
  readonly #values = new Map([["literal", OPENING]]);
  /** The names whose placeholders this run has met or made. */
  readonly used = new Set<string>();

  /** A name that already has another value is numbered: `gateway`, then `gateway-2`. */
  add(name: string, value: string): void {
    if (value.length < 2 || [...this.#values.values()].includes(value)) return;
    const base = name.replace(/[^\w.-]/g, "-");
    let free = base;
    for (let number = 2; this.#values.has(free); number++) free = `${base}-${number}`;
    this.#values.set(free, value);
  }

  /** Where `text` holds a known value, as edits that put its placeholder there. */
  readonly find = (text: string): Edit[] => {
    let edits: Edit[] = [];
    for (const [name, value] of this.#values) {
      if (text.includes(value)) edits = edits.concat(this.#places(text, name, value, `${OPENING}${name}}}`));
      const encoded = name === "root" || name === "workspace" ? encodeURI(value) : value;
      if (encoded !== value) edits = edits.concat(this.#places(text, name, encoded, `${OPENING}${name}:url}}`));
    }
    const found = withoutOverlaps(edits);
    for (const edit of found) this.used.add(edit.text.slice(OPENING.length, -2));
    return found;
  };

  hide(text: string): string {
    return applyEdits(text, this.find(text));
  }

  /** Puts this run's values in place of the placeholders. */
  expand(text: string): string {
    if (!text.includes(OPENING)) return text;
    return text.replace(PLACEHOLDER, (placeholder, name: string, url?: string) => {
      const value = this.#values.get(name);
      this.used.add(name);
      return value === undefined ? placeholder : url ? encodeURI(value) : value;
    });
  }

  /** The placeholders that were used, with what they stand for in this run. */
  renamings(): { recorded: string; current: string }[] {
    return [...this.#values]
      .filter(([name]) => this.used.has(name) && name !== "literal")
      .map(([name, current]) => ({ recorded: `${OPENING}${name}}}`, current }));
  }

  #places(text: string, name: string, value: string, placeholder: string): Edit[] {
    const edits = occurrences(text, value, placeholder);
    if (!value.startsWith("/")) return edits;
    return edits.filter(({ start, end }) => {
      const rest = text.slice(end, end + 256);
      if (/^(?:[\w-]|\.\w)/.test(rest)) return false;
      // What the run made is unique wherever it stands, as in a diff's `a/tmp/…`.
      if (!["root", "tmp", "home"].includes(name)) return true;
      if (followsWord(text, start)) return false;
      return value.lastIndexOf("/") > 0 || isReallyUnder(name, value, rest);
    });
  }
}

/** A one-word folder such as `/app` or `/tmp` also stands in text that is not about this machine, such as a route. */
function isReallyUnder(name: string, folder: string, rest: string): boolean {
  if (name === "tmp") return /^\/[\w.-]*[-_][A-Za-z0-9]{6}\b/.test(rest);
  if (name === "home") return false;
  const child = /^\/[\w.-]*\w/.exec(rest)?.[0];
  return child === undefined || existsSync(folder + child);
}
