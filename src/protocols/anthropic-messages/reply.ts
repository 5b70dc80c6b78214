import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import type { Usage } from "../../trajectory/types.ts";
import { sumUsage } from "../../trajectory/usage.ts";
import { deltaAt, parseArguments, resultOf, textOf } from "../content.ts";
import { asCount, asObject, asObjects, asText } from "../fields.ts";
import { readError } from "../read-error.ts";
import type { Delta, ModelReply, ModelToolCall } from "../types.ts";

/** The members of a delta that continue a string of its block. */
const STREAMED = ["text", "thinking", "partial_json", "content"];

export function readBody(body: Json): ModelReply {
  const message = asObject(body);
  const blocks = asObjects(message.content);
  const reply: ModelReply = {
    id: asText(message.id),
    model: asText(message.model),
    text: textOf(blocks, ""),
    reasoning: blocks.map((block) => asText(block.thinking)).join(""),
    toolCalls: readToolCalls(blocks),
    finishReason: asText(message.stop_reason),
  };
  if (isObject(message.usage)) reply.usage = readUsage(message.usage);
  if (message.error) reply.error = readError(message.error);
  return reply;
}

export function readEvents(events: Json[]): ModelReply {
  let message: JsonObject = {};
  const blocks = new Map<Json | undefined, JsonObject>();
  for (const event of asObjects(events)) {
    const delta = asObject(event.delta);
    if (event.type === "content_block_delta") {
      const block = blocks.get(event.index) ?? {};
      for (const key of STREAMED) if (delta[key]) block[key] = asText(block[key]) + asText(delta[key]);
      blocks.set(event.index, block);
    } else if (event.type === "content_block_start") {
      blocks.set(event.index, { ...asObject(event.content_block) });
    } else if (event.type === "message_start") {
      message = { ...asObject(event.message) };
    } else if (event.type === "message_delta") {
      message.stop_reason = delta.stop_reason ?? message.stop_reason;
      // These counts are totals, and they revise the input count after a server tool.
      const revised = Object.entries(asObject(event.usage)).filter(([, count]) => count !== null);
      if (revised.length > 0) message.usage = { ...asObject(message.usage), ...Object.fromEntries(revised) };
    } else if (event.error) {
      message.error = event.error;
    }
  }
  return readBody({ ...message, content: [...asObjects(message.content), ...blocks.values()] });
}

export function deltas(event: Json): Delta[] {
  const { type, index, delta, content_block: block } = asObject(event);
  if (type !== "content_block_delta" && type !== "content_block_start") return [];
  return STREAMED.flatMap((key) => deltaAt(`${asCount(index)}.${key}`, asObject(delta ?? block), key));
}

export function readToolCalls(blocks: JsonObject[]): ModelToolCall[] {
  const calls: ModelToolCall[] = [];
  for (const block of blocks) {
    const type = asText(block.type);
    if (type.endsWith("tool_use")) {
      const call = {
        id: asText(block.id),
        name: asText(block.name),
        args: parseArguments(block.partial_json ?? block.input),
      };
      calls.push(type === "tool_use" ? call : { ...call, builtin: true });
    } else if (type.endsWith("_tool_result")) {
      const call = calls.findLast(({ id }) => id === block.tool_use_id);
      if (!call) continue;
      call.result = resultOf(block.content);
      call.isError = block.is_error === true || asText(asObject(block.content).type).endsWith("_error");
    }
  }
  return calls;
}

/** The top-level counts leave out a compaction and an advisor's turns, which only `iterations` lists. */
function readUsage(usage: JsonObject): Usage {
  const apart = asObjects(usage.iterations).filter(({ type }) => type === "compaction" || type === "advisor_message");
  return sumUsage([usage, ...apart].map(readCounts));
}

function readCounts(usage: JsonObject): Usage {
  const cacheReadTokens = asCount(usage.cache_read_input_tokens);
  const cacheWriteTokens = asCount(usage.cache_creation_input_tokens);
  return {
    inputTokens: asCount(usage.input_tokens) + cacheReadTokens + cacheWriteTokens,
    outputTokens: asCount(usage.output_tokens),
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens: asCount(asObject(usage.output_tokens_details).thinking_tokens),
  };
}
