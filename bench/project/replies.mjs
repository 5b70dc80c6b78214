import { readFileSync } from "node:fs";

const encoder = new TextEncoder();
const replies = Object.entries(JSON.parse(readFileSync("replies.json", "utf8")));
const encoded = new Map(
  replies.map(([place, reply]) => [place, { ...reply, frames: reply.frames.map((frame) => encoder.encode(frame)) }]),
);

/** The provider's reply from memory, with no matching. A stream is handed over a frame at a time. */
export function replyTo(headers) {
  const { contentType, frames } = encoded.get(headers.get("x-place"));
  let next = 0;
  const pull = (controller) => (next < frames.length ? controller.enqueue(frames[next++]) : controller.close());
  return new Response(frames.length === 1 ? frames[0] : new ReadableStream({ pull }), {
    headers: { "content-type": contentType },
  });
}
