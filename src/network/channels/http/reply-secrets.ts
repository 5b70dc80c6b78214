import type { Call } from "../../../cassette/types.ts";
import {
  isCredentialHeader,
  noteBodyCredentials,
  noteCookies,
  credentialsInUrl,
  readParameters,
} from "../../../secrets/credentials.ts";
import type { Secrets } from "../../../secrets/secrets.ts";
import { tryParseJson } from "../../../shared/json.ts";
import type { HttpReply, HttpRequest } from "./types.ts";

/** Such a cookie is a secret even if its value reads like ordinary words. */
const SESSION_COOKIE = /^[^=]*(?:sess|sid|token|auth|jwt|secret|[cx]srf|login|remember)|;\s*httponly/i;

/** Declares the credentials that a server issues as secrets: in a body, a redirect, a cookie or a header of their own. */
export function noteReplySecrets({ kind, reply }: Call<HttpRequest, HttpReply>, secrets: Secrets): void {
  if (!reply) return;
  const { headers, frames } = reply;
  for (const [name, values] of Object.entries(headers)) {
    for (const value of [values].flat()) {
      if (name === "set-cookie" && SESSION_COOKIE.test(value)) secrets.add(/="?([^;"]*)/.exec(value)?.[1] ?? "");
      // A cookie's attributes follow its first semicolon.
      if (name === "set-cookie") noteCookies(secrets, value.replace(/;.*?(?=, ?[\w.-]+=|$)/gm, ";"));
      else if (isCredentialHeader(name)) secrets.add(value.replace(/^bearer /i, ""));
      else if (name === "location") for (const each of credentialsInUrl(value)) secrets.add(each);
    }
  }
  if (kind !== "other" || frames.length !== 1) return;
  if (/x-www-form-urlencoded/i.test(String(headers["content-type"])))
    readParameters(secrets, new URLSearchParams(frames[0]));
  else noteBodyCredentials(secrets, tryParseJson(frames[0]!));
}
