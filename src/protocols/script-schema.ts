import * as z from "zod/mini";
import { nameOrRegExp, strictObject, text, wholeNumber } from "../shared/schemas.ts";

const tokens = z.optional(wholeNumber);
const usage = z
  .strictObject({
    inputTokens: tokens,
    outputTokens: tokens,
    cacheReadTokens: tokens,
    cacheWriteTokens: tokens,
    reasoningTokens: tokens,
  })
  .check(
    z.refine(
      ({ inputTokens = Infinity, cacheReadTokens = 0, cacheWriteTokens = 0 }) =>
        inputTokens >= cacheReadTokens + cacheWriteTokens,
      "inputTokens includes cached tokens, so it cannot be less than they are",
    ),
    z.refine(
      ({ outputTokens = Infinity, reasoningTokens = 0 }) => outputTokens >= reasoningTokens,
      "outputTokens includes reasoning tokens, so it cannot be less than they are",
    ),
  );
const toolCall = z.strictObject({ name: text, args: z.optional(z.unknown()), id: z.optional(z.string()) });

const scriptedReplySchema = strictObject({
  text: z.optional(z.string()),
  reasoning: z.optional(z.string()),
  toolCalls: z.optional(z.array(toolCall)),
  usage: z.optional(usage),
  /** `stop`, `length` or `tool_calls`, each put in the protocol's word, or a word of the protocol's own. */
  finishReason: z.optional(text),
  /** Keeps this reply for a request whose system prompt or user turns hold this text or pattern. */
  when: z.optional(nameOrRegExp),
});

/** One reply of a script. Text alone is short for `{ text }`. */
export const replySchema = z.union([z.string(), scriptedReplySchema], "must be text, or a reply such as { toolCalls }");

export interface ScriptedReply extends z.input<typeof scriptedReplySchema> {}
