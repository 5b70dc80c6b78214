import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import type { Usage } from "../../trajectory/types.ts";
import { deltaAt, emptyReply, firstAlternative, parseArguments, textOf } from "../content.ts";
import { asCount, asObject, asObjects, asText } from "../fields.ts";
import { readError } from "../read-error.ts";
import type { Delta, ModelReply, ModelToolCall } from "../types.ts";

export function readBody(body: Json): ModelReply {
  // Gemini's compatible endpoint puts its errors in a list.
  const completion = asObject(Array.isArray(body) ? body[0] : body);
  const reply = emptyReply();
  const message = asObject(addChunk(reply, completion).message);
  addContent(reply, message);
  reply.toolCalls = [...executedTools(asObjects(message.executed_tools)), ...readToolCalls(message)];
  // Mistral and vLLM send the error itself as the body.
  if (!completion.choices && (completion.message ?? completion.detail)) reply.error ??= readError(completion);
  return reply;
}

export function readEvents(events: Json[]): ModelReply {
  const reply = emptyReply();
  const calls: StreamedCall[] = [];
  const executed = new Map<Json | undefined, JsonObject>();
  for (const event of events) {
    const delta = asObject(addChunk(reply, asObject(event)).delta);
    addContent(reply, delta);
    if (delta.tool_calls || delta.function_call) for (const piece of sentCalls(delta)) addCallPiece(calls, piece);
    if (delta.executed_tools) for (const tool of asObjects(delta.executed_tools)) executed.set(tool.index, tool);
  }
  reply.toolCalls = [
    ...executedTools([...executed.values()]),
    ...calls.map(({ id, name, text, custom }) => ({ id, name, args: custom ? text : parseArguments(text) })),
  ];
  return reply;
}

export function readToolCalls(message: JsonObject): ModelToolCall[] {
  return sentCalls(message).map((call) => {
    const { name, arguments: args, input } = asObject(call.function ?? call.custom);
    return { id: asText(call.id), name: asText(name), args: call.custom ? asText(input) : parseArguments(args) };
  });
}

export function deltas(event: Json): Delta[] {
  return asObjects(asObject(event).choices).flatMap((choice) => {
    const delta = asObject(choice.delta);
    const at = (name: string, holder: JsonObject, key: string): Delta[] =>
      deltaAt(`${asCount(choice.index)}.${name}`, holder, key);
    return [
      ...["content", "refusal", "reasoning_content", "reasoning"].flatMap((key) => at(key, delta, key)),
      ...asObjects(delta.content).flatMap((part) => [
        ...at("content", part, "text"),
        ...asObjects(part.thinking).flatMap((thought) => at("thinking", thought, "text")),
      ]),
      ...asObjects(delta.reasoning_details).flatMap((detail) =>
        ["text", "summary"].flatMap((key) => at(`details.${asCount(detail.index)}.${key}`, detail, key)),
      ),
      ...sentCalls(delta).flatMap((call) =>
        at(`call.${asCount(call.index)}`, asObject(call.function ?? call.custom), call.custom ? "input" : "arguments"),
      ),
    ];
  });
}

/** Takes what a completion and a chunk have in common, and returns the first choice. */
function addChunk(reply: ModelReply, chunk: JsonObject): JsonObject {
  const choice = firstAlternative(chunk.choices);
  const groq = asObject(chunk.x_groq);
  reply.id ||= asText(chunk.id);
  reply.model ||= asText(chunk.model);
  reply.finishReason = asText(choice.finish_reason) || reply.finishReason;
  const usage = chunk.usage ?? groq.usage ?? choice.usage;
  if (isObject(usage)) reply.usage = readUsage(usage);
  const error = chunk.error ?? choice.error ?? groq.error;
  if (error) reply.error = readError(error);
  return choice;
}

function addContent(reply: ModelReply, message: JsonObject): void {
  reply.text += textOf(message.content, "");
  reply.reasoning += asText(message.reasoning_content) || asText(message.reasoning);
  if (!Array.isArray(message.content)) return;
  for (const part of asObjects(message.content)) reply.reasoning += textOf(part.thinking, "");
}

function readUsage(usage: JsonObject): Usage {
  const input = asObject(usage.prompt_tokens_details);
  const inputTokens = asCount(usage.prompt_tokens);
  return {
    inputTokens,
    // xAI counts reasoning beside `completion_tokens`, which only the total shows.
    outputTokens: Math.max(asCount(usage.completion_tokens), asCount(usage.total_tokens) - inputTokens),
    cacheReadTokens: asCount(input.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens),
    cacheWriteTokens: asCount(input.cache_write_tokens),
    reasoningTokens: asCount(asObject(usage.completion_tokens_details).reasoning_tokens),
  };
}

/** `function_call` is the form from before parallel calls. */
function sentCalls(message: JsonObject): JsonObject[] {
  const calls = asObjects(message.tool_calls);
  return calls.length === 0 && isObject(message.function_call) ? [{ function: message.function_call }] : calls;
}

/** The tools that Groq ran itself. */
function executedTools(tools: JsonObject[]): ModelToolCall[] {
  return tools.map((tool) => ({
    id: "",
    name: asText(tool.type),
    args: parseArguments(tool.arguments),
    builtin: true,
    result: tool.output,
  }));
}

interface StreamedCall {
  index: Json | undefined;
  id: string;
  name: string;
  text: string;
  custom: boolean;
}

function addCallPiece(calls: StreamedCall[], piece: JsonObject): void {
  const sent = asObject(piece.function ?? piece.custom);
  const id = asText(piece.id);
  const name = asText(sent.name);
  let call = piece.index == null ? calls.at(-1) : calls.findLast(({ index }) => index === piece.index);
  // Some servers leave `index` out or give every call the same one. Others repeat the id and name in each piece.
  if (!call || startsAnotherCall(call, id, name, piece.index != null)) {
    call = { index: piece.index, id, name, text: "", custom: isObject(piece.custom) };
    calls.push(call);
  }
  call.id ||= id;
  call.name ||= name;
  const text = sent.arguments ?? sent.input;
  call.text += isObject(text) ? JSON.stringify(text) : asText(text);
}

function startsAnotherCall(open: StreamedCall, id: string, name: string, hasIndex: boolean): boolean {
  if (!name || !open.name) return false;
  return id && open.id ? id !== open.id : !hasIndex;
}
