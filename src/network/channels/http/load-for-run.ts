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
