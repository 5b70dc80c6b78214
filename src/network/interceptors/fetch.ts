import { collectBody } from "../channels/http/body-limit.ts";
import { currentNetwork } from "../context.ts";
import { nativeFetch } from "../platform.ts";
import type { Network, WireRequest } from "../types.ts";

/** As the Fetch standard has them. */
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REDIRECTS = 20;

/** A request's signal follows its caller's only while the request lives, so the signal keeps it alive. */
const requestsOf = new WeakMap<AbortSignal, Input[]>();

type Input = Parameters<typeof fetch>[0];

/** Takes the place of `fetch` for good, so that a client that is built at import time keeps hold of it. */
export async function interceptedFetch(input: Input, init?: RequestInit): Promise<Response> {
  const network = currentNetwork();
  const url = network && URL.parse(input instanceof Request ? input.url : String(input));
  if (!network || !url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    return nativeFetch(input, init);

  const isPlain =
    !(input instanceof Request) && typeof init?.body === "string" && init.method?.toUpperCase() === "POST";
  if (!isPlain) {
    const request = new Request(input, init);
    const wire = await toWireRequest(request, input);
    return follow(network, { ...wire, dispatcher: init?.dispatcher }, request.redirect);
  }
  // Building a `Request` costs more than all the rest of a replayed call.
  const headers =
    init.headers instanceof Headers && init.headers.has("content-type") ? init.headers : new Headers(init.headers);
  if (!headers.has("content-type")) headers.set("content-type", "text/plain;charset=UTF-8");
  const { body, signal, dispatcher, redirect = "follow" } = init;
  return await follow(network, { method: "POST", url, headers, body: body as string, signal, dispatcher }, redirect);
}

/** `source` is what `request` was made from. */
async function toWireRequest(request: Request, source: Input): Promise<WireRequest> {
  const { method, headers, signal } = request;
  requestsOf.set(signal, [request, source]);
  const body = request.body ? await collectBody(request.body as AsyncIterable<Uint8Array>) : undefined;
  return { method, url: new URL(request.url), headers, body, signal };
}

async function follow(network: Network, first: WireRequest, redirect: Request["redirect"]): Promise<Response> {
  let request = first;
  for (let hops = 0; ; hops++) {
    const response = await network.send(request);
    const location = REDIRECTS.has(response.status) && redirect !== "manual" && response.headers.get("location");
    if (!location) {
      if (hops > 0) Object.defineProperty(response, "redirected", { value: true });
      return Object.defineProperty(response, "url", { value: request.url.href.replace(/#.*/s, "") });
    }
    await response.arrayBuffer();
    if (redirect === "error" || hops === MOST_REDIRECTS) {
      throw new TypeError("fetch failed", {
        cause: new Error(redirect === "error" ? "unexpected redirect" : "redirect count exceeded"),
      });
    }
    request = redirected(request, response.status, new URL(location, request.url));
  }
}

function redirected(request: WireRequest, status: number, url: URL): WireRequest {
  const headers = new Headers(request.headers);
  if (url.origin !== request.url.origin)
    for (const name of ["authorization", "proxy-authorization", "cookie"]) headers.delete(name);
  const becomesGet = status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST";
  if (!becomesGet) return { ...request, url, headers };
  for (const name of ["content-type", "content-encoding", "content-language", "content-location"]) headers.delete(name);
  return { ...request, url, headers, method: "GET", body: undefined };
}
