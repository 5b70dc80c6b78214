import * as z from "zod/mini";
import { errorStatus, nameOrRegExp, strictObject, text, wholeNumber } from "../shared/schemas.ts";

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

const ERROR_KEYS = new Set(["status", "message", "when"]);

const scriptedReplySchema = strictObject({
  text: z.optional(z.string()),
  reasoning: z.optional(z.string()),
  toolCalls: z.optional(z.array(toolCall)),
  usage: z.optional(usage),
  /** `stop`, `length` or `tool_calls`, each put in the protocol's word, or a word of the protocol's own. */
  finishReason: z.optional(text),
  /** Answers with this HTTP status and the provider's own form of error, in place of a reply. */
  status: z.optional(errorStatus),
  /** The message of that error. */
  message: z.optional(text),
  /** Keeps this reply for a request whose system prompt or user turns hold this text or pattern. */
  when: z.optional(nameOrRegExp),
}).check(
  z.refine(
    (reply) => reply.status === undefined || Object.keys(reply).every((key) => ERROR_KEYS.has(key)),
    "is an error, since it has a status, so it takes only message and when",
  ),
  z.refine(
    ({ status, message }) => status !== undefined || message === undefined,
    "has a message, which only an error with a status takes. For a reply, write text",
  ),
);

/** One reply of a script. Text alone is short for `{ text }`. */
export const replySchema = z.union([z.string(), scriptedReplySchema], "must be text, or a reply such as { toolCalls }");

/**
 * One reply of a scripted model, or an error in its place.
 *
 * @example
 * const replies: ScriptedReply[] = [{ status: 429 }, { text: "It has shi", finishReason: "length" }];
 */
export interface ScriptedReply extends z.input<typeof scriptedReplySchema> {}
