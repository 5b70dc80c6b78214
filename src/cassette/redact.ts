import { existsSync } from "node:fs";
import { mapStrings } from "../shared/json.ts";
import { applyEdits, type Edit, followsWord, occurrences, spansOf, withoutOverlaps } from "./edits.ts";

/** Unlike a plain `[REDACTED]`, no harness writes this itself, so matching may treat it as "any secret". */
export const REDACTED = "[retread:redacted]";
/** What stands in for a missing API key. It is no secret. */
export const PLACEHOLDER_KEY = "retread-placeholder-key";

/** Shorter values, such as the `test` given to a local server, would turn up in ordinary text. */
const SHORTEST_SECRET = 8;
/** So would these, which test databases and local model servers are given, or which only set a switch. */
const STOCK_VALUE =
  /^(?:undefined|postgres|password|changeme|minioadmin|placeholder|not[-_]needed|lm-studio|anything|scripted|required|optional|disabled|production|development)$/i;

const SECRET_VARIABLE =
  /(?:(?:^|_)(?:KEY|PASS|PAT|AUTH|CREDENTIALS?|DSN)|(?:API|ACCESS|SECRET)_?KEYS?|TOKEN|SECRET|_PWD)\d*(?:_|$)|PASSW|PASSPHRASE/i;
const DESCRIBES_A_SECRET =
  /_(?:FILE|PATH|DIR|SOCK|URL|URI|HOST|ENDPOINT|NAME|TYPE|MODE|METHOD|PROVIDER|LIMIT|PREFIX)$|(?:CACHE|SORT|PARTITION|PRIMARY|FOREIGN|PUBLIC|CONFIG)_KEY/i;

const KEY_SHAPES = new RegExp(
  [
    /sk-(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}/,
    /[sr]k_(?:live|test)_\w{16,}/,
    /AIza[\w-]{35,}/,
    /ya29\.[\w.-]{30,}/,
    /gh[pousr]_\w{30,}/,
    /github_pat_\w{30,}/,
    /glpat-[\w-]{20,}/,
    /xox[abeprs]-[\w-]{10,}/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?:gsk_|hf_|npm_|r8_|xai-|pplx-|tvly-(?:dev-|prod-)?)[A-Za-z0-9]{30,}/,
    /eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
    /-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\:,]*(?:-----END [A-Z ]*PRIVATE KEY-----)?/,
    /Bearer (?=[\w.~+/-]{0,80}\d)[\w.~+/-]{20,}=*/,
    /(?:Account|SharedAccess)Key=[\w+/]{20,}=*/,
    /\/services\/T\w+\/B\w+\/\w{20,}/,
    /\/api\/webhooks\/\d+\/[\w-]{40,}/,
    /:\/\/[^\s:/@"\\]{0,100}:[^\s/@"\\]{3,200}(?=@)/,
  ]
    .map((shape) => shape.source)
    .join("|"),
  "g",
);
/** The part of a shape that only announces the secret. */
const LEAD_IN = /^(?:Bearer |:\/\/[^:]*:|(?:Account|SharedAccess)Key=|\/.*\/)/;

const secrets = new Set<string>();
const secretVariables = new Map<string, boolean>();
let environmentRead = false;

/** Declares a value that no file may hold, for the rest of this process. */
export function addSecret(value: string): void {
  if (value.length < SHORTEST_SECRET || secrets.has(value) || value === PLACEHOLDER_KEY) return;
  if (value.includes(REDACTED) || STOCK_VALUE.test(value)) return;
  secrets.add(value).add(JSON.stringify(value).slice(1, -1));
  secrets.add(new URLSearchParams({ v: value }).toString().slice(2));
  secrets.add(value.replace(/[ -~]+/g, encodeURIComponent));
}

/** Declares the values of the secret environment variables that are set now. */
export function addEnvironmentSecrets(env: Record<string, string | undefined> = process.env): void {
  environmentRead ||= env === process.env;
  for (const name of Object.getOwnPropertyNames(env)) {
    let secret = secretVariables.get(name);
    if (secret === undefined) {
      secret = SECRET_VARIABLE.test(name) && !DESCRIBES_A_SECRET.test(name);
      secretVariables.set(name, secret);
    }
    const value = secret ? env[name]?.trim() : undefined;
    if (!value || /^\/[\w./-]*\.(?:json|pem|key)$/.test(value) || (name.endsWith("PWD") && existsSync(value))) continue;
    for (const each of /KEYS$/i.test(name) ? value.split(/[,\s]+/) : [value]) addSecret(each);
  }
}

/** Where `text` holds a declared secret or something in the shape of a well-known key. */
export function findSecrets(text: string): Edit[] {
  if (!environmentRead) addEnvironmentSecrets();
  let edits: Edit[] = [];
  for (const secret of secrets) if (text.includes(secret)) edits = edits.concat(occurrences(text, secret, REDACTED));
  if (text.includes("…")) edits = edits.concat(findCutSecrets(text));
  for (const span of spansOf(text, KEY_SHAPES)) {
    const leadIn = LEAD_IN.exec(span.text)?.[0].length ?? 0;
    if (leadIn === 0 && isInsideOtherText(text, span)) continue;
    edits.push({ start: span.start + leadIn, end: span.end, text: REDACTED });
  }
  return edits.length > 1 ? withoutOverlaps(edits) : edits;
}

/** Assertion libraries cut a long value with an ellipsis, which may leave most of a secret. */
function findCutSecrets(text: string): Edit[] {
  return occurrences(text, "…", "").flatMap(({ start: end }) =>
    [...secrets].flatMap((secret) => {
      const from = Math.max(0, end - secret.length);
      const start = from + text.slice(from, end).lastIndexOf(secret.slice(0, SHORTEST_SECRET));
      return start >= from && secret.startsWith(text.slice(start, end)) ? { start, end, text: REDACTED } : [];
    }),
  );
}

/** A key-shaped run in the middle of a word, or of a signature or other opaque blob, is there by chance. */
function isInsideOtherText(text: string, { start, end, text: found }: Edit): boolean {
  if (found.startsWith("-----")) return false;
  if (followsWord(text, start)) return true;
  const before = /[\w+/-]*$/.exec(text.slice(Math.max(0, start - 100), start))?.[0].length ?? 0;
  const after = /^[\w+/-]*/.exec(text.slice(end, end + 300))?.[0].length ?? 0;
  return before > 0 && !found.includes(".") && (before === 100 || before + found.length + after >= 300);
}

/** The one redactor: every writer's text passes through here. */
export function redact(text: string): string {
  return applyEdits(text, findSecrets(text));
}

/** `redact` for every string in a JSON value. */
export function redactAll<T>(value: T): T {
  return findSecrets(JSON.stringify(value)).length > 0 ? mapStrings(value, redact) : value;
}
