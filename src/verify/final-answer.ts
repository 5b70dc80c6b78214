import { isCutOff } from "../protocols/finish-reasons.ts";
import type { ModelReply } from "../protocols/types.ts";

/** A model's reply as the wire showed it. */
export type SeenReply = Pick<ModelReply, "text" | "reasoning" | "finishReason">;

/** What a model answered, or why it never came to an answer. */
export type FinalAnswer = { text: string; unfinished?: undefined } | { unfinished: string };

const NAME = String.raw`[\w:-]{0,20}?(?:think|thought|reasoning|reflect|scratch|analysis|monologue|deliberat|draft)[\w-]{0,20}`;
const CLOSING = [
  String.raw`[<[◁]\|?(?:/|end_)${NAME}\|?[>\]▷]`,
  String.raw`<\|channel\|>final(?:<\|message\|>)?|<channel\|>`,
].join("|");
const OPENING = [
  String.raw`[<◁]\|?${NAME}(?: [^<>\n]{0,200})?\|?[>▷]|\[THINK\]`,
  String.raw`<\|channel\|?>(?:analysis|thought)`,
].join("|");
/** A tag in a code span or a JSON value is only spoken of. */
const QUOTED = String.raw`\x60[^\x60\n]{1,80}\x60|": ?"(?:[^"\\\n]|\\.){0,5000}"`;
const MARKERS = new RegExp(`${QUOTED}|(?<closing>${CLOSING})|(?<opening>${OPENING})`, "gi");

/**
 * The part of a model's text that is its answer: what stands outside its reasoning, provided that the model finished.
 * `replies` are those that the text may have come from, oldest first.
 */
export function finalAnswer(text: string, replies: readonly SeenReply[] = []): FinalAnswer {
  const source = replies.findLast((reply) => isSourceOf(text, reply)) ?? replies.at(-1);
  if (source && isCutOff(source.finishReason)) return { unfinished: cutOffReason(source) };
  if (source && !source.text.trim() && source.reasoning && isSourceOf(text, source)) {
    return { unfinished: "the reply holds only reasoning, and no answer." };
  }
  return withoutReasoning(text);
}

export function cutOffReason({ finishReason }: SeenReply): string {
  return `the reply was cut off: it ended with ${JSON.stringify(finishReason)}.`;
}

function isSourceOf(text: string, reply: SeenReply): boolean {
  const [given, said] = [text.trim(), reply.text.trim() || reply.reasoning.trim()];
  return given !== "" && said !== "" && (given.includes(said) || said.includes(given));
}

function withoutReasoning(text: string): FinalAnswer {
  let answer = "";
  let from = 0;
  let open: string | undefined;
  for (const { 0: marker, index, groups } of text.matchAll(MARKERS)) {
    if (groups!.closing && (open === undefined || closes(marker, open))) {
      // With no opening tag, the server's chat template opened the reasoning before the reply began.
      if (open === undefined) answer = "";
      [open, from] = [undefined, index + marker.length];
    } else if (groups!.opening && open === undefined) {
      answer += `${text.slice(from, index)}\n`;
      open = marker;
    }
  }
  if (open !== undefined) return { unfinished: `the reply ends inside its reasoning: ${open} is never closed.` };
  if (from === 0) return { text };
  answer = (answer + text.slice(from)).trim();
  return answer ? { text: answer } : { unfinished: "the reply holds only reasoning, and no answer." };
}

/** Reasoning may hold other tags, such as a `<reflection>` inside `<thinking>`, whose end is not its own. */
function closes(closing: string, opening: string): boolean {
  const nameOf = (marker: string): string =>
    /[a-z][\w:-]*/.exec(marker.toLowerCase())![0].replace(/^(?:begin|start|end)_/, "");
  return nameOf(closing) === nameOf(opening);
}
