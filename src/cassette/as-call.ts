import { isObject } from "../shared/json.ts";
import { decodeReply } from "./decode-reply.ts";
import { loadReply } from "./format/stored-reply.ts";
import { pathOf, searchOf } from "./request-url.ts";
import type { Call, Exchange } from "./types.ts";

/** A recording as if it were a call of this run, so that the same code reads both. */
export function asCall(exchange: Exchange): Call {
  const { protocol, request, index } = exchange;
  const reply = loadReply(exchange.reply);
  const url = new URL(pathOf(request.url) + searchOf(request), "http://recording");
  return {
    ...exchange,
    exchange,
    reply,
    source: "cassette",
    head: protocol?.readRequest(url, isObject(request.body) ? request.body : {}),
    decoded: protocol && decodeReply(protocol, reply),
    startedAt: index,
  };
}
