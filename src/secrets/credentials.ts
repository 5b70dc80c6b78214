import type { Json } from "../shared/json.ts";
import { REDACTED, type Secrets } from "./secrets.ts";

/** Where the providers' SDKs put their key. */
export const KEY_HEADERS = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];
const SECRET_HEADER =
  /authorization|api-?key|(?:^|-)(?:token|secret|password|auth|signature|cookie)$|(?:access|subscription|secret|functions|auth|app|application|consumer|license|master|admin)-key$/;
const SECRET_NAME =
  /^(?:[\w-]*(?:api[_-]?key|secret|password|passwd|passphrase)|(?:access|refresh|id|o?auth|api|private|session|bearer|app|consumer|secret|subscription)[_-]?(?:token|key)|jwt)$/i;
/** In a JSON body these are as often plain data, such as a function's signature. */
const SECRET_PARAMETER = /^(?:x-(?:amz|goog)-(?:signature|credential|security-token)|appid|signature|pwd|user_key)$/i;
/** These also name a cache key or a page, so only a value that looks like a credential counts as one. */
const MAYBE_SECRET_NAME = /^(?:(?:ws|user|client)?[_-]?key|token|sig|auth)$/i;
/** A `code` or a `key` is mostly plain data, but not when it is one long run of letters and digits. */
const CREDENTIAL_SHAPE = /^(?=[\w+/=-]{20,200}$)(?=.*\d)(?=.*[A-Za-z]).*[A-Za-z\d]{20}/;

export function isCredentialHeader(name: string): boolean {
  return SECRET_HEADER.test(name);
}

/**
 * Declares the credentials in a request's headers as secrets. `keysOnly` looks just where the providers' SDKs put their
 * key, which is all that matters when nothing is to be recorded.
 */
export function noteHeaderCredentials(secrets: Secrets, headers: Headers, keysOnly = false): void {
  for (const name of keysOnly ? KEY_HEADERS : [...headers.keys()].filter((key) => SECRET_HEADER.test(key))) {
    const value = headers.get(name);
    if (value === null) continue;
    if (name.endsWith("cookie")) {
      for (const [, cookie] of value.matchAll(/=([^;\s]{16,})/g)) secrets.add(cookie!);
      continue;
    }
    const [, scheme, credential = value] = /^(\w+) +(\S+)$/.exec(value) ?? [];
    secrets.add(credential);
    if (scheme?.toLowerCase() === "basic")
      secrets.add(
        Buffer.from(credential, "base64")
          .toString()
          .replace(/^[^:]*:(?=.)|:$/, ""),
      );
  }
}

/** The parameters of a query or form, with credentials declared as secrets and left out. */
export function readParameters(
  secrets: Secrets,
  parameters: URLSearchParams,
  ofProvider = false,
): Record<string, string | string[]> {
  const entries = [...new Set(parameters.keys())].flatMap((name): [string, string | string[]][] => {
    const values = parameters.getAll(name);
    const isSecret = (value: string): boolean =>
      SECRET_NAME.test(name) ||
      SECRET_PARAMETER.test(name) ||
      (name === "code" && CREDENTIAL_SHAPE.test(value)) ||
      (MAYBE_SECRET_NAME.test(name) && (ofProvider || (value.length >= 8 && /\d|[\w-]{16}/.test(value))));
    if (!values.some(isSecret)) return [[name, values.length === 1 ? values[0]! : values]];
    for (const value of values) secrets.add(value);
    // Whether a provider's key travels in the query or in a header is no part of the request.
    return ofProvider ? [] : [[name, REDACTED]];
  });
  return Object.fromEntries(entries);
}

/** Declares the values of members such as `client_secret` and `access_token` as secrets. */
export function noteBodyCredentials(secrets: Secrets, body: Json | undefined, levelsLeft = 5): void {
  if (typeof body !== "object" || body === null || levelsLeft === 0) return;
  for (const [name, value] of Object.entries(body)) {
    if (typeof value === "string" && isSecretMember(name, value)) secrets.add(value);
    else noteBodyCredentials(secrets, value, levelsLeft - 1);
  }
}

/** A `token` may also be a word of a text, or a coin's address. */
function isSecretMember(name: string, value: string): boolean {
  return (
    SECRET_NAME.test(name) ||
    (/^(?:token|pass)$/i.test(name) && /^(?!0x)(?=\D*\d)\S{16,}$/.test(value)) ||
    (name === "key" && CREDENTIAL_SHAPE.test(value))
  );
}
