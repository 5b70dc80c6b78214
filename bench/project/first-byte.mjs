import { writeFileSync } from "node:fs";
import { post, settings } from "./ask.mjs";

/** Sends ever longer histories, and writes the median wait for the first byte of a streamed reply. */
export async function timeFirstBytes() {
  const waits = [];
  for (const messages of settings.conversations) {
    for (const [place, { role }] of messages.entries()) {
      if (role !== "assistant") continue;
      const start = performance.now();
      const reader = (await post({ messages: messages.slice(0, place), stream: true })).body.getReader();
      let chunk = await reader.read();
      waits.push(performance.now() - start);
      while (!chunk.done) chunk = await reader.read();
    }
  }
  writeFileSync("first-byte.json", String(waits.toSorted((a, b) => a - b)[waits.length >> 1]));
}
