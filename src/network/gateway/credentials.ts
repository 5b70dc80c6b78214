import type { IncomingMessage } from "node:http";
import { REDACTED } from "../../secrets/secrets.ts";
import { KEY_HEADERS } from "../../secrets/credentials.ts";
import type { WireRequest } from "../types.ts";

const PROXY_USER = "retread";
export const PROXY_CHALLENGE = 'Basic realm="Retread"';

/** Even `npm test` looks for a newer npm now and then, which would be refused and fail the case. */
const NO_UPDATE_CHECKS = { npm_config_update_notifier: "false", PIP_DISABLE_PIP_VERSION_CHECK: "1" };

/** The variables that send a program's HTTP through a gateway, but for its calls to the hosts in `direct`. */
export function proxyVariables(
  { address, token }: { address: string; token: string },
  direct: string[] = [],
): Record<string, string> {
  const url = `http://${PROXY_USER}:${token}@${address}`;
  const variables = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: [address, ...direct].join(",") };
  const capitals = Object.entries(variables).map(([name, value]): [string, string] => [name.toUpperCase(), value]);
  return { ...variables, ...Object.fromEntries(capitals), ...NO_UPDATE_CHECKS };
}

export function mayUseProxy({ headers }: IncomingMessage, token: string): boolean {
  return headers["proxy-authorization"]?.replace(/^basic /i, "") === btoa(`${PROXY_USER}:${token}`);
}

export function carriesToken({ headers }: IncomingMessage, url: URL, token: string): boolean {
  return url.searchParams.get("key") === token || KEY_HEADERS.some((name) => headers[name]?.includes(token));
}

/** Takes the token out of a request's headers and query, and puts `key` where the token stood as an API key. */
export function swapToken({ url, headers }: WireRequest, token: string, key: string | undefined): void {
  if (url.searchParams.get("key") === token) {
    url.searchParams.delete("key");
    headers.set("x-goog-api-key", token);
  }
  for (const [name, value] of Array.from(headers)) {
    if (!value.includes(token)) continue;
    if (key && KEY_HEADERS.includes(name)) headers.set(name, value.split(token).join(key));
    else headers.delete(name);
  }
}

/** A provider may quote the key that it turns down. */
export async function hideKey(response: Response, key: string | undefined): Promise<Response> {
  if (!key || response.status < 400) return response;
  return new Response((await response.text()).replaceAll(key, REDACTED), response);
}
