import { isObject, type Json, type JsonObject } from "../../shared/json.ts";

/** A format 1 file in the current format. What is malformed is left for the schema to name. */
export function fromFormat1(file: JsonObject): JsonObject {
  return Array.isArray(file.exchanges) ? { ...file, exchanges: file.exchanges.map(exchangeFromFormat1) } : file;
}

/** Format 1 had no channels: it wrote a replayed tool as an HTTP call, and kept a stream's gates in its reply. */
function exchangeFromFormat1(exchange: Json): Json {
  if (!isObject(exchange)) return exchange;
  const { call, request, reply } = exchange;
  if (!isObject(call) || !isObject(request) || !isObject(reply)) return exchange;
  if (call.kind === "tool") {
    return {
      ...exchange,
      call: { ...call, channel: "tool", kind: undefined },
      request: { name: request.url, body: request.body },
      reply: reply.json ?? (typeof reply.text === "string" ? (JSON.parse(reply.text) as Json) : { unfinished: true }),
    };
  }
  const kind = call.kind === "http" ? undefined : call.kind;
  return { ...exchange, call: { ...call, channel: "http", kind, gates: reply.gates } };
}
