import type { Channel } from "../../../cassette/channel.ts";
import { applyEdits, type Finder } from "../../../shared/edits.ts";
import { shorten } from "../../../shared/text.ts";
import { type CommandReply, type CommandRequest, type Output, replySchema, requestSchema } from "./types.ts";

/** The commands that the model wrote. One that is not as recorded gives its real output, which the next request then shows. */
export const commandChannel: Channel<CommandRequest, CommandReply> = {
  name: "command",
  schema: { request: requestSchema, reply: replySchema },
  isOptional: true,
  label: ({ command }) => `RUN ${command}`,
  describe: ({ request }) => `the command ${shorten(request.command, 80)}`,
  comparedFields: ({ request: { command, folder } }) => ({ command, folder }),
  // Its place among the calls follows from the reply that asked for it.
  isRead: () => true,
  store: ({ reply = { output: [] } }, hide) => ({ ...reply, output: edited(reply.output, hide) }),
  load({ reply: stored }, { expand = String, rename } = {}) {
    const reply = stored as CommandReply;
    const output: Output<string> = reply.output.map(([stream, text]) => [stream, expand(text)]);
    return { reply: { ...reply, output: rename ? edited(output, rename) : output } };
  },
  trace() {},
};

/** All that one stream carried. */
export function textOf(output: Output<string>, stream?: 1 | 2): string {
  return output.map(([own, text]) => (own === (stream ?? own) ? text : "")).join("");
}

/** Edits each stream as a whole, since the other stream may have cut a secret or a path in two. */
function edited(output: Output<string>, find: Finder): Output<string> {
  const streams = ([1, 2] as const).map((stream) => {
    const whole = textOf(output, stream);
    return { whole, edits: find(whole), seen: 0, taken: 0 };
  });
  return output.map(([number, text]) => {
    const stream = streams[number - 1]!;
    const from = stream.taken;
    stream.seen += text.length;
    const edits = stream.edits.filter(({ start }) => start >= from && start < stream.seen);
    stream.taken = Math.max(from, stream.seen, edits.at(-1)?.end ?? 0);
    const moved = edits.map((edit) => ({ ...edit, start: edit.start - from, end: edit.end - from }));
    return [number, applyEdits(stream.whole.slice(from, stream.taken), moved)];
  });
}
