import type { JsonObject } from "../../shared/json.ts";
import type { Usage } from "../../trajectory/types.ts";
import { definitionOf, writeArguments } from "../content.ts";
import { EVENT_STREAM, namedFrame, pieces, wholeBody } from "../events.ts";
import type { ModelToolCall, Protocol, RequestHead } from "../types.ts";

type StreamEvent = JsonObject & { type: string };

/** An item of the output: as it ends, what it lacks at its start, and the events in between. */
interface Output {
  item: JsonObject & { id: string };
  start: JsonObject;
  events: StreamEvent[];
}

const STATUSES = new Map([
  ["stop", "completed"],
  ["tool_calls", "completed"],
  ["length", "incomplete:max_output_tokens"],
  ["content_filter", "incomplete:content_filter"],
]);

export const writeReply: Protocol["writeReply"] = (reply, request) => {
  const outputs = [
    ...(reply.reasoning ? [reasoning(`rs_${reply.id}`, reply.reasoning)] : []),
    ...(reply.text || reply.toolCalls.length === 0 ? [message(`msg_${reply.id}`, reply.text)] : []),
    ...reply.toolCalls.map((call, index) => toolCall(`${reply.id}_${index + 1}`, call, request)),
  ];
  const [status, reason] = (STATUSES.get(reply.finishReason) ?? reply.finishReason).split(":");
  const response = {
    id: reply.id,
    object: "response",
    created_at: 1,
    status,
    error: null,
    incomplete_details: reason ? { reason } : null,
    model: reply.model,
    output: outputs.map(({ item }) => item),
    usage: reply.usage && writeUsage(reply.usage),
  };
  if (!request.stream) return wholeBody(response);

  const started = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
  const events: StreamEvent[] = [
    { type: "response.created", response: started },
    { type: "response.in_progress", response: started },
    ...outputs.flatMap(({ item, start, events }, index) => [
      { type: "response.output_item.added", output_index: index, item: { ...item, ...start } },
      ...events.map((event) => ({ ...event, item_id: item.id, output_index: index })),
      { type: "response.output_item.done", output_index: index, item },
    ]),
    { type: `response.${status === "incomplete" || status === "failed" ? status : "completed"}`, response },
  ];
  return {
    contentType: EVENT_STREAM,
    frames: events.map((event, index) => namedFrame({ ...event, sequence_number: index })),
  };
};

function streamed(name: string, key: string, text: string): StreamEvent[] {
  return [
    ...pieces(text).map((delta) => ({ type: `response.${name}.delta`, delta })),
    { type: `response.${name}.done`, [key]: text },
  ];
}

function reasoning(id: string, text: string): Output {
  const part = { type: "summary_text", text };
  const events = [
    { type: "response.reasoning_summary_part.added", part: { ...part, text: "" } },
    ...streamed("reasoning_summary_text", "text", text),
    { type: "response.reasoning_summary_part.done", part },
  ];
  return {
    item: { id, type: "reasoning", summary: [part] },
    start: { summary: [] },
    events: events.map((event) => ({ ...event, summary_index: 0 })),
  };
}

function message(id: string, text: string): Output {
  const part = { type: "output_text", text, annotations: [] };
  const events = [
    { type: "response.content_part.added", part: { ...part, text: "" } },
    ...streamed("output_text", "text", text),
    { type: "response.content_part.done", part },
  ];
  return {
    item: { id, type: "message", status: "completed", role: "assistant", content: [part] },
    start: { status: "in_progress", content: [] },
    events: events.map((event) => ({ ...event, content_index: 0 })),
  };
}

function toolCall(suffix: string, { id, name, args }: ModelToolCall, request: RequestHead): Output {
  const { type: kind, namespace } = definitionOf(request, name);
  const [prefix, type, key] =
    kind === "custom" ? ["ctc", "custom_tool_call", "input"] : ["fc", "function_call", "arguments"];
  const text = writeArguments(args);
  return {
    item: { id: `${prefix}_${suffix}`, type, status: "completed", call_id: id, name, namespace, [key]: text },
    start: { status: "in_progress", [key]: "" },
    events: streamed(`${type}_${key}`, key, text),
  };
}

function writeUsage(usage: Usage): JsonObject {
  return {
    input_tokens: usage.inputTokens,
    input_tokens_details: {
      cached_tokens: usage.cacheReadTokens,
      cache_write_tokens: usage.cacheWriteTokens || undefined,
    },
    output_tokens: usage.outputTokens,
    output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
    total_tokens: usage.inputTokens + usage.outputTokens,
  };
}
