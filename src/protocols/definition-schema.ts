import * as z from "zod/mini";
import { amount, callback, regExp, strictObject, text } from "../shared/schemas.ts";
import type { Usage } from "../trajectory/types.ts";
import type { ReplyToWrite } from "./types.ts";

/** JSON from the wire. Give a function's parameter the type that your provider's SDK has for it. */
// oxlint-disable-next-line typescript/no-explicit-any
type Wire = any;

const string = z.optional(z.nullable(z.string()));
const count = z.optional(amount);
const toolCalls = z.optional(z.array(z.strictObject({ id: string, name: text, args: z.optional(z.unknown()) })));

export const requestSchema = strictObject({
  model: string,
  stream: z.optional(z.boolean()),
  system: string,
  /** The tools on offer, as the request defines them. A call of any other is one of an unknown tool. */
  tools: z.optional(z.array(z.object({ name: text }))),
});

export const messageSchema = strictObject({
  role: z.enum(["system", "user", "assistant", "tool"]),
  /** What was said, or what a tool returned. */
  text: string,
  /** For `assistant`. */
  toolCalls,
  /** For `tool`: the id of the call that it answers. Without one, results answer the calls in their order. */
  id: string,
  /** For `tool`. */
  isError: z.optional(z.boolean()),
});

export const replySchema = strictObject({
  model: string,
  text: string,
  reasoning: string,
  /** `args` is a value, or JSON text. */
  toolCalls,
  /** Input tokens include cached ones, and output tokens include reasoning. */
  usage: z.optional(
    z.strictObject({
      inputTokens: count,
      outputTokens: count,
      cacheReadTokens: count,
      cacheWriteTokens: count,
      reasoningTokens: count,
    }),
  ),
  /** What the reply says that it cost, in US dollars. */
  costUsd: count,
  /** `stop`, `tool_calls`, `length` or `content_filter`. A word that Retread does not know makes a provider error. */
  finishReason: string,
  /** The message of an error that came under a status of success. */
  error: string,
});

/**
 * A request apart from its messages, as a protocol's `readRequest` gives it.
 *
 * @example
 * const request: ProtocolRequest = { model: "acme-1", system: "Be brief.", tools: [{ name: "search" }] };
 */
export interface ProtocolRequest extends z.input<typeof requestSchema> {}

/**
 * One message of a history, as a protocol's `readMessage` gives it.
 *
 * @example
 * const message: ProtocolMessage = { role: "tool", id: "call_1", text: "shipped" };
 */
export interface ProtocolMessage extends z.input<typeof messageSchema> {}

/**
 * A model's reply, as a protocol's `readReply` and `readEvents` give it.
 *
 * @example
 * const reply: ProtocolReply = { text: "Done.", finishReason: "stop", usage: { inputTokens: 90, outputTokens: 2 } };
 */
export interface ProtocolReply extends z.input<typeof replySchema> {}

export const definitionSchema = strictObject({
  /** Cassettes store it. */
  name: text,
  /** The end of the path to which model calls are posted, or a pattern for it. */
  path: z.union([text, regExp]),
  /** The member of the request's body that holds the list of messages. Default `messages`. */
  historyKey: z._default(text, "messages"),
  /** Reads a request's JSON body, apart from its messages. */
  readRequest: callback<(body: Wire, url: URL) => ProtocolRequest>(),
  /** Reads one entry of that list, which may hold several messages or none. */
  readMessage: callback<(message: Wire) => ProtocolMessage | ProtocolMessage[]>(),
  /** Reads a reply's JSON body. */
  readReply: callback<(body: Wire) => ProtocolReply>(),
  /** Reads a streamed reply, from the JSON of its server-sent events or of its lines. */
  readEvents: z.optional(callback<(events: Wire[]) => ProtocolReply>()),
  /** For `script`: a reply as the provider's JSON body or, when `stream` is set, as the list of its server-sent events. */
  writeReply: z.optional(callback<(reply: ReplyToWrite & { usage: Usage }, request: { stream: boolean }) => unknown>()),
});

/**
 * What `defineProtocol` takes: how to read a provider's requests and replies.
 *
 * @example
 * const definition: ProtocolDefinition = {
 *   name: "acme",
 *   path: "/v1/converse",
 *   readRequest: (body) => ({ model: body.engine }),
 *   readMessage: (message) => ({ role: message.from, text: message.says }),
 *   readReply: (body) => ({ text: body.says, finishReason: "stop" }),
 * };
 */
export interface ProtocolDefinition extends z.input<typeof definitionSchema> {}
