import * as z from "zod/mini";
import type { Channel } from "../../../cassette/channel.ts";
import { isObject } from "../../../shared/json.ts";
import { shorten } from "../../../shared/text.ts";
import { loadForRun } from "./load-for-run.ts";
import { isFree, isMetered, usageOf } from "./metering.ts";
import { providerFailureOf } from "./provider-failure.ts";
import { noteReplySecrets } from "./reply-secrets.ts";
import { originOf, pathOf, searchOf } from "./request-url.ts";
import { rewriteReply } from "./rewrite-reply.ts";
import { storeReply } from "./stored-reply.ts";
import type { HttpReply, HttpRequest } from "./types.ts";

const NO_REPLY: HttpReply = { status: 0, headers: {}, frames: [], end: "open" };

export const requestSchema = z.object({
  method: z.string(),
  url: z.string(),
  query: z.optional(z.record(z.string(), z.union([z.string(), z.array(z.string())]))),
  headers: z.optional(z.record(z.string(), z.string())),
  encoding: z.optional(z.enum(["text", "form", "multipart", "binary"])),
});

/** HTTP, from whichever interceptor or program it comes. Model calls travel on this channel. */
export const httpChannel: Channel<HttpRequest, HttpReply> = {
  name: "http",
  schema: {
    request: requestSchema,
    reply: z.object({ status: z.int(), headers: z.record(z.string(), z.union([z.string(), z.array(z.string())])) }),
  },
  label: ({ method, url }) => `${method} ${pathOf(url)}`,
  describe: ({ kind, request: { method, url } }) => `${method} ${shorten(kind === "other" ? url : pathOf(url), 200)}`,
  host: ({ url }) => URL.parse(url)?.hostname,
  comparedFields: ({ kind, request: { method, url, query = {}, encoding = "JSON" } }) => ({
    method,
    // A provider may be reached through a proxy or the gateway, at another origin in every run.
    URL: kind === "other" ? url : pathOf(url),
    query,
    "body encoding": encoding,
  }),
  isRead: ({ method }) => method === "GET" || method === "HEAD" || method === "OPTIONS",
  hasFailed: ({ status, end }) => status === 0 || status >= 400 || end === "cut",
  noteSecrets: noteReplySecrets,
  store: ({ reply = NO_REPLY, protocol }, hide) => storeReply(rewriteReply(reply, protocol, hide), protocol),
  load: loadForRun,
  trace({ request, reply }, parts) {
    const { method, url, body } = request;
    parts.requests?.push({ method, url: url + searchOf(request), body, status: reply?.status || undefined });
  },
  provider: {
    modelOf({ url, body }) {
      // Gemini, Azure and Bedrock name the model in the path.
      const inPath = /\/(?:models?|deployments)\/(.+?)(?::\w+$|\/)/.exec(url)?.[1];
      const inBody = isObject(body) && typeof body.model === "string" ? body.model : "";
      return `${inPath ?? ""} ${inBody}`.trim();
    },
    headOf({ protocol, request }) {
      const url = new URL(pathOf(request.url) + searchOf(request), "http://recording");
      return protocol?.readRequest(url, isObject(request.body) ? request.body : {});
    },
    originOf: ({ url }) => originOf(url),
    isAccepted: ({ status }) => status >= 200 && status <= 299,
    isMetered,
    isFree,
    usageOf,
    failureOf: providerFailureOf,
  },
};
