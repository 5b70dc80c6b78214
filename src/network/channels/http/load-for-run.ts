import type { Loaded, RunValues } from "../../../cassette/channel.ts";
import type { Exchange } from "../../../cassette/types.ts";
import { mapStrings } from "../../../shared/json.ts";
import { decodeReply } from "./decode-reply.ts";
import { rewriteReply } from "./rewrite-reply.ts";
import { loadReply } from "./stored-reply.ts";
import type { HttpReply, StoredReply } from "./types.ts";

/** An exchange's reply, with this run's paths and ids in it. */
export function loadForRun(
  { protocol, reply: stored }: Exchange,
  { expand, rename }: RunValues = {},
): Loaded<HttpReply> {
  let reply = loadReply(stored as StoredReply);
  if (expand) reply = expanded(reply, expand);
  let decoded = protocol && decodeReply(protocol, reply);
  // The decoded reply has its deltas joined, so looking there spares most replies the rewriting of every frame.
  if (rename && (!decoded || rename(JSON.stringify([decoded, reply.shortcut])).length > 0)) {
    reply = rewriteReply(reply, protocol, rename);
    decoded = protocol && decodeReply(protocol, reply);
  }
  if (reply.headers["content-length"]) reply = withTrueLength(reply);
  return { reply, decoded, isIncomplete: reply.end !== undefined };
}

/** A placeholder is always whole within one frame, so the frames need no parsing. */
function expanded(reply: HttpReply, expand: (text: string) => string): HttpReply {
  const { headers, frames, shortcut, bytes } = reply;
  return {
    ...reply,
    ...mapStrings({ headers, frames, shortcut }, expand),
    bytes: bytes && Buffer.from(expand(Buffer.from(bytes).toString("latin1")), "latin1"),
  };
}

/** This run's values may be longer or shorter than the recording's. The reply to a HEAD has a length and no body. */
function withTrueLength(reply: HttpReply): HttpReply {
  const length = reply.bytes?.length ?? Buffer.byteLength(reply.frames.join(""));
  if (length === 0 && !reply.end) return reply;
  const { "content-length": _recorded, ...headers } = reply.headers;
  return { ...reply, headers: reply.end ? headers : { ...headers, "content-length": String(length) } };
}
