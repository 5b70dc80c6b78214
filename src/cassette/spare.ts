import { replyDigest } from "./format/reply-digest.ts";
import type { Exchange } from "./types.ts";

/** `exchanges`, followed by some of another recording's as spare ones, which have no place in their order. */
export function withSpare(exchanges: readonly Exchange[], others: readonly Exchange[], scripted: boolean): Exchange[] {
  const spare = others.map(({ channel, kind, protocol, request, agent, judge, timing, reply, stale }, offset) => {
    const [index, traffic] = [exchanges.length + offset, { channel, kind, protocol, request, agent, judge, timing }];
    return {
      ...traffic,
      index,
      reply,
      digest: replyDigest(traffic, index, reply, scripted),
      stale,
      spare: true as const,
    };
  });
  return [...exchanges, ...spare];
}
