import type { Json, JsonObject } from "../shared/json.ts";
import type { Billing, Usage } from "../trajectory/types.ts";

export interface ModelToolCall {
  /** Empty when the provider gave none. */
  id: string;
  name: string;
  /** The parsed arguments, or their text when it is not JSON. */
  args: unknown;
  /** The provider ran this tool itself. `result` and `isError` then hold what it reported. */
  builtin?: true;
  result?: unknown;
  isError?: boolean;
  /** The tool belongs to a set that the request offers as a whole, and so does not list by name. */
  isInToolset?: true;
  /** The id of the call in an earlier reply that this one carries out, once the harness has approved it. */
  resumes?: string;
}

export interface ToolResult {
  /** Empty when the request gives none. */
  id: string;
  name?: string;
  /** Text when the result is text alone, and otherwise the value as sent. */
  result: unknown;
  /** Set only when the wire says so, one way or the other. */
  isError?: boolean;
}

/** One entry of a request's history, in the same form for every protocol. */
export type Turn =
  | { role: "system" | "user"; text: string }
  | { role: "assistant"; text: string; toolCalls: ModelToolCall[] }
  | ({ role: "tool" } & ToolResult);

/** A request apart from its history. Reading it costs the same however long the history is. */
export interface RequestHead {
  model: string;
  stream: boolean;
  /** The system prompt, whether it is a field of the body or the first entries of the history. */
  system: string;
  /** The tools on offer. Empty when the request declares none. */
  tools: { name: string; definition: Json }[];
  /** Temperature, token limit and the like: what steers sampling. */
  settings: JsonObject;
  /** The history as sent. `Protocol.readItem` reads one item. */
  items: Json[];
  /** The id of the reply that this request continues or polls, when the provider keeps the history. */
  previousId?: string;
  /** The id under which the provider keeps the history, when it is the same in each request. */
  conversationId?: string;
  /** The model has tools that the request does not name, such as those of a stored prompt. */
  hasUnnamedTools?: true;
}

export interface ModelReply {
  id: string;
  model: string;
  text: string;
  reasoning: string;
  refusal?: string;
  toolCalls: ModelToolCall[];
  /** Missing when the provider reported none. */
  usage?: Usage;
  billing?: Billing;
  /** The results of the provider's own tools that an earlier reply called. */
  lateResults?: ToolResult[];
  /** The ids by which a later request may refer to the parts of this reply, in place of repeating them. */
  itemIds?: string[];
  /** The provider's own word. Empty when it gave none. */
  finishReason: string;
  /** An error body, or an error inside a 200. `transient` marks overload and the like, as against a bad request. */
  error?: { message: string; transient: boolean };
  /** A background reply that is not finished: a later exchange with the same id completes it. */
  pending?: true;
  /** Why a protocol of the user's could not read this reply. */
  fault?: string;
}

/** A reply to write. `finishReason` is `stop`, `length` or `tool_calls` (each put in the protocol's word) or verbatim. */
export type ReplyToWrite = Omit<ModelReply, "error" | "pending">;

/** An error to write, under an HTTP status of 400 or above. */
export interface ErrorToWrite {
  status: number;
  message: string;
}

/** A string inside a stream event that continues the same channel's string in earlier events. */
export interface Delta {
  channel: string;
  holder: JsonObject;
  key: string;
}

/**
 * One provider wire format. No member throws on JSON of an unexpected shape.
 *
 * @example
 * const harnessFor = (acme: Protocol) => commandHarness({ command: ["./agent"], protocols: [acme] });
 */
export interface Protocol {
  /** Cassettes store it, so it never changes. */
  name: string;
  /** The member of the request body that holds the history. */
  historyKey: string;
  /** Whether a request asks a model for a reply, or polls for one, going by its method and path. */
  matches(method: string, pathname: string): boolean;
  /** Whether a POST's body belongs to the protocol. By default it does when it has a history, a model or a prompt. */
  fits?(body: JsonObject, url: URL): boolean;
  /** It was made with `defineProtocol`, so a reader of its cassettes may not know it. */
  isCustom?: true;
  readRequest(url: URL, body: JsonObject): RequestHead;
  readItem(item: Json): Turn[];
  /** The id of the part of an earlier reply that an item stands for, if it is only a reference. */
  referenceIn?(item: Json): string | undefined;
  /** The names of the tools that an item of the history adds to those on offer. */
  toolsIn?(item: Json): string[];
  /** Reads a JSON body: a whole reply, an error, or Gemini's array of chunks. Nothing for another service's reply. */
  readBody(body: Json): ModelReply | undefined;
  /** Reads the parsed `data` of a stream's events. */
  readEvents(events: Json[]): ModelReply | undefined;
  /** The pieces of text, reasoning and tool arguments in one event. Where they are unknown, any string may be one. */
  deltas?(event: Json): Delta[] | undefined;
  /** The reply as this protocol's server would send it: one frame per event when `request` asks for a stream. */
  writeReply(reply: ReplyToWrite, request: RequestHead, url: URL): { contentType: string; frames: string[] };
  /** The JSON body with which this protocol's server reports an error, and any headers that its clients go by. */
  writeError(error: ErrorToWrite): { body: Json; headers?: Record<string, string> };
}

/**
 * A model request as a stand-in for the provider sees it.
 *
 * @example
 * const script = ({ turns }: ModelRequest) => (turns.length === 1 ? "Which order?" : "It has shipped.");
 */
export interface ModelRequest extends Omit<RequestHead, "items"> {
  /** The whole history that this request holds. */
  readonly turns: Turn[];
  /** How many of those come before the last reply that the request only refers to by its id, if it does so. */
  readonly turnsBeforeReference?: number;
}

/** Answers model calls in place of a provider: a script, or another tool's log. */
export interface StandIn {
  /**
   * Throws a `RetreadError` when it has no answer. `same` compares a text from the past with one from this run,
   * allowing for the volatile values that the case knows of.
   */
  answer(request: ModelRequest, same: (past: string, current: string) => boolean): ReplyToWrite | ErrorToWrite;
  /** Says which replies were never asked for, if any. */
  leftOver(): string | undefined;
}
