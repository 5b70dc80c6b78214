// Knows the requests with which a client gets its credentials, and what to answer in a replay.
import { PLACEHOLDER_KEY } from "../../secrets/words.ts";
import { isObject, type Json } from "../../shared/json.ts";
import type { HttpReply, HttpRequest } from "../channels/http/types.ts";

/** The token services of Google, Microsoft and AWS, and those that their machines and containers have. */
const CLOUD_SIGN_IN = new RegExp(
  `^https?://(?:${[
    String.raw`(?:oauth2|sts)\.googleapis\.com/(?:v1/)?(?:oauth)?token$`,
    String.raw`iamcredentials\.googleapis\.com/.*:generateAccessToken$`,
    String.raw`login\.(?:microsoftonline\.(?:com|us)|microsoft\.com|windows\.net|chinacloudapi\.cn)/`,
    String.raw`(?:oidc|portal\.sso)\.[\w-]+\.amazonaws\.com/(?:token|federation/credentials)$`,
    String.raw`(?:metadata\.google\.internal\.?|169\.254\.169\.254|169\.254\.170\.23?)/`,
  ].join("|")})`,
);
/** The grants of OAuth 2 that need no person. */
const GRANT = /^(?:client_credentials|refresh_token|urn:ietf:params:oauth:grant-type:(?:jwt-bearer|token-exchange))$/;

/** It looks generated, so that it can take the place of a recorded token's name. */
const TOKEN = "retread0stand0in0Xq7Lm2Vb9Tz4Kd8Rw";
/** Clients renew a token that has so little time left, so a paid run never goes live with this one. */
const LIFETIME_SEC = 60;

function fieldsOf({ body }: HttpRequest): Record<string, Json | undefined> {
  return isObject(body) ? body : {};
}

export function asksForToken(request: HttpRequest): boolean {
  const { grant_type: grant } = fieldsOf(request);
  return typeof grant === "string" && GRANT.test(grant);
}

/** Who signs in, and how, differs between machines, so no cassette holds these. */
export function isCloudSignIn(request: HttpRequest): boolean {
  return CLOUD_SIGN_IN.test(request.url) || assumedRole(request) !== undefined || isWithStandIn(request);
}

/** Whether the client signs in with a replay's stand-ins, which no service would take. */
export function isWithStandIn(request: HttpRequest): boolean {
  const { client_secret: secret, refresh_token: token } = fieldsOf(request);
  if (asksForToken(request)) return token === PLACEHOLDER_KEY || (secret === PLACEHOLDER_KEY && isOfEntra(request));
  return request.url.includes(`/${PLACEHOLDER_KEY}/`) && request.url.endsWith("/openid-configuration");
}

function isOfEntra({ url }: HttpRequest): boolean {
  return /\/oauth2\/(?:v2\.0\/)?token$/.test(url);
}

function assumedRole(request: HttpRequest): string | undefined {
  const { Action: action, RoleArn: role } = fieldsOf(request);
  return role && typeof action === "string" && /^AssumeRole\w*$/.test(action) ? action : undefined;
}

/** What the service would answer, with a stand-in for each credential. */
export function standInReply(request: HttpRequest): HttpReply {
  const expiry = new Date(Date.now() + LIFETIME_SEC * 1000);
  const action = assumedRole(request);
  if (action) {
    const keys = ["AccessKeyId", "SecretAccessKey", "SessionToken"].map((name) => `<${name}>${TOKEN}</${name}>`);
    const credentials = `<Credentials>${keys.join("")}<Expiration>${expiry.toISOString()}</Expiration></Credentials>`;
    const xml = `<${action}Response><${action}Result>${credentials}</${action}Result></${action}Response>`;
    return { status: 200, headers: { "content-type": "text/xml" }, frames: [xml] };
  }
  const body = jsonFor(request.url, expiry);
  return {
    status: body ? 200 : 404,
    headers: { "content-type": "application/json" },
    frames: [JSON.stringify(body ?? {})],
  };
}

function jsonFor(url: string, expiry: Date): Json | undefined {
  const tenant = /^(.*?)\/(?:v2\.0\/)?\.well-known\/openid-configuration$/.exec(url)?.[1];
  if (tenant) {
    const [issuer, oauth] = [`${tenant}/v2.0`, `${tenant}/oauth2/v2.0`];
    return {
      issuer,
      jwks_uri: `${oauth}/keys`,
      token_endpoint: `${oauth}/token`,
      authorization_endpoint: `${oauth}/authorize`,
    };
  }
  if (url.endsWith("/federation/credentials"))
    return {
      roleCredentials: { accessKeyId: TOKEN, secretAccessKey: TOKEN, sessionToken: TOKEN, expiration: +expiry },
    };
  if (CLOUD_SIGN_IN.test(url) && !/token$/i.test(url)) return undefined;
  return {
    token_type: "Bearer",
    access_token: TOKEN,
    expires_in: LIFETIME_SEC,
    // Microsoft's managed identities, then Google's impersonation and AWS's single sign-on, have their own names.
    expires_on: Math.round(+expiry / 1000),
    accessToken: TOKEN,
    expireTime: expiry.toISOString(),
    expiresIn: LIFETIME_SEC,
  };
}
