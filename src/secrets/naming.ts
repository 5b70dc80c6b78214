import { applyEdits, type Edit } from "../shared/edits.ts";
import { escapeRegExp } from "../shared/text.ts";
import type { Bindings } from "./bindings.ts";
import { editsOf, type Found, type FoundSecret, secretsOf } from "./found.ts";
import type { Source } from "./sources.ts";
import { personalShapeOf, shapeOf, tokenPartsOf } from "./stand-ins.ts";
import { base64Marker, markOf, secretMarker, type StoredSecret, type StoredSecrets } from "./stored-secrets.ts";
import { isOrdinary } from "./words.ts";

/** How documentation writes a key. */
const EXAMPLE = /example|sample|your|placeholder|x{8}|0{8}|123456|abcdef|abc123|^[sr]k_test_.{0,24}$/i;

/** Gives each secret of one recording its name, and says what a replay must know of them. */
export class Naming {
  readonly #bindings: Bindings;
  readonly #sources: Map<string, Source[]>;
  readonly #names = new Map<string, string>();
  readonly #entries = new Map<string, StoredSecret>();
  readonly #samples = new Set<string>();
  #count = 0;

  constructor(bindings: Bindings) {
    this.#bindings = bindings;
    this.#sources = bindings.sources.byValue();
  }

  /** Edits that put markers in place of a text's secrets. Texts must come in the order in which they were sent. */
  find(text: string, isFromModel = false): Edit[] {
    return this.#editsOf(this.#bindings.secrets.learn(text), isFromModel);
  }

  /**
   * `find` for a reply. A piece of a model's stream may hold the start of a key, which is no secret of its own, so there
   * only the values count that the whole reply has shown.
   */
  findInReply(text: string, isFromModel: boolean): Edit[] {
    const { secrets } = this.#bindings;
    if (!isFromModel) return this.find(text);
    const found = secrets.find(text).filter((each) => "inside" in each || !this.#isPartOfAnother(each));
    return this.#editsOf(found, true);
  }

  /** `find` for a field that is named like a credential. One that it holds is hidden however short or ordinary it is. */
  findInField(text: string): Edit[] {
    const { secrets } = this.#bindings;
    const value = text.replace(/^[\w-]{1,20} +/, "");
    if (secrets.has(value) || !secrets.isCredential(value)) return this.find(text);
    return this.#editsOf([{ start: text.length - value.length, end: text.length, value, origin: "credential" }]);
  }

  /** A replay needs a variable that only the answer or a written file shows, too. */
  noteOutput(text: string): void {
    for (const secret of secretsOf(this.#bindings.secrets.find(text))) {
      if (!this.#names.has(secret.value) && !this.#sources.has(secret.value)) continue;
      const name = this.#nameOf(secret, false);
      if (name) this.#entries.get(name)!.inOutputs = true;
    }
  }

  /**
   * Ends the naming, and also gives the real value of each name. `sent` gives the text of the recording's requests.
   * `keepsOld` says that it takes exchanges over from the replayed cassette, with the names in them.
   */
  finish(sent: () => string, keepsOld: boolean): { stored: StoredSecrets | undefined; values: Map<string, string> } {
    const bindings = this.#bindings;
    const sources = [...this.#names.keys()].flatMap((value) => this.#sources.get(value) ?? []);
    /** A value that is not searched for, as a short one is not, is replaced where its variable is set. */
    const hide = (text: string, own: Source[]): string => {
      const plain = own.filter(({ value, id, variable }) => id.endsWith(variable) && !bindings.secrets.has(value));
      return plain.reduce(
        (result, { value, variable, file }) => {
          const before = file ? String.raw`(?<=\b${escapeRegExp(variable)}\s*=\s*["']?)` : "";
          return result.replace(new RegExp(before + escapeRegExp(value)), secretMarker(this.#names.get(value)!));
        },
        applyEdits(text, this.find(text)),
      );
    };
    const variables = sources.flatMap((source) =>
      source.file ? [] : [[source.variable, hide(process.env[source.variable]!, [source])]],
    );
    const files = [...new Set(sources.flatMap(({ file }) => file ?? []))].map((file) => {
      const own = sources.filter((source) => source.file === file);
      return [
        file,
        linesToKeep(hide(bindings.sources.files.get(file)!, own), new Set(own.map(({ variable }) => variable)), sent()),
      ];
    });
    for (const [value, name] of this.#names) bindings.bind(name, value);
    for (const value of this.#samples) bindings.samples.add(value);
    const old = keepsOld ? bindings.stored : undefined;
    const listed = (kept: object | undefined, pairs: string[][]): Record<string, string> | undefined =>
      kept || pairs.length > 0 ? { ...kept, ...(Object.fromEntries(pairs) as Record<string, string>) } : undefined;
    const stored = {
      names: { ...old?.names, ...Object.fromEntries(this.#entries) },
      variables: listed(old?.variables, variables),
      files: listed(old?.files, files),
    };
    const real = [...this.#names].filter(([value]) => !bindings.isStandIn(value));
    return {
      stored: Object.keys(stored.names).length > 0 ? stored : undefined,
      values: new Map(real.map(([value, name]) => [name, value])),
    };
  }

  #editsOf(found: Found[], isFromModel = false): Edit[] {
    return editsOf(
      found,
      (secret) => {
        const name = this.#nameOf(secret, isFromModel);
        return name && secretMarker(name, secret);
      },
      (base64, edits) => base64Marker(base64, applyEdits(base64.decoded, edits)),
    );
  }

  #isPartOfAnother({ value, origin }: FoundSecret): boolean {
    const isNew = !this.#names.has(value) && !this.#samples.has(value) && !this.#bindings.secrets.has(value);
    return (
      isNew &&
      (origin === "personal" || [...this.#names.keys(), ...this.#samples].some((whole) => whole.includes(value)))
    );
  }

  #nameOf(secret: FoundSecret, isFromModel: boolean): string | undefined {
    const { value, cut } = secret;
    if (!this.#names.has(value)) {
      if (isFromModel && this.#mayBeSample(secret)) this.#samples.add(value);
      if (this.#samples.has(value)) return undefined;
      this.#add(secret);
    }
    const name = this.#names.get(value)!;
    const entry = this.#entries.get(name)!;
    if (cut && cut > 0) entry.cut = Math.min(entry.cut ?? cut, cut);
    return name;
  }

  /** Whether a value that the model wrote before anybody had told it is its own invention. */
  #mayBeSample({ value, origin }: FoundSecret): boolean {
    const bindings = this.#bindings;
    if (origin === "personal" || bindings.secrets.isCredential(value) || bindings.nameOf(value)) return false;
    if (this.#sources.has(value)) return isOrdinary(value, 2);
    return (
      origin === "label" || (origin === "shape" && EXAMPLE.test((tokenPartsOf(value)?.[1] ?? value).slice(0, 200)))
    );
  }

  #add({ value, origin }: FoundSecret): void {
    const bindings = this.#bindings;
    const from = this.#sources.get(value)?.map(({ id }) => id);
    const isPersonal = origin === "personal";
    let name = bindings.nameOf(value) ?? from?.[0]!.replace(/[^\w./:-]/g, "-");
    const old = bindings.entryOf(bindings.nameOf(value) ?? "");
    while (name === undefined || this.#entries.has(name)) {
      name = `${isPersonal ? "personal" : "secret"}-${++this.#count}`;
      // The replayed cassette, or an earlier part of this recording, may have given that name to another value.
      if (bindings.entryOf(name) || bindings.valuesOf(name).length > 0) name = undefined;
    }
    this.#names.set(value, name);

    const token = tokenPartsOf(value);
    const entry: StoredSecret = {
      from,
      shape: isPersonal
        ? personalShapeOf(value, bindings.secrets.patternOf(value))
        : token
          ? `{w${value.length - value.lastIndexOf(".") - 1}}`
          : shapeOf(value),
      length: value.length,
      mark: bindings.isStandIn(value) ? old?.mark : isPersonal ? undefined : markOf(value),
      personal: isPersonal || undefined,
    };
    this.#entries.set(name, entry);
    entry.token = token?.map((text) => applyEdits(text, this.find(text)));
  }
}

/** A `.env` file is often not committed, so only those of its lines are stored that the recording shows anyway. */
function linesToKeep(text: string, used: Set<string>, sent: string): string {
  const isKept = (line: string): boolean => {
    const [, variable, value = line] = /^\s*(?:export\s+)?([\w.-]+)\s*=\s*["']?(.*?)["']?\s*$/.exec(line) ?? [];
    return used.has(variable!) || sent.includes(JSON.stringify(value.trim()).slice(1, -1));
  };
  return text.split("\n").filter(isKept).join("\n");
}
