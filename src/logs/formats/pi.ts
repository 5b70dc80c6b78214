import { resultOf } from "../../protocols/content.ts";
import { asObject, asObjects, asText } from "../../protocols/fields.ts";
import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import type { Usage } from "../../trajectory/types.ts";
import { Conversation } from "../conversation.ts";
import type { LogFile } from "../log-file.ts";
import type { Log } from "../types.ts";
import { joinBlocks, textsOf, tokens } from "./values.ts";

export function isPiHeader(record: JsonObject): boolean {
  return record.type === "session" && "timestamp" in record;
}

/** Reads a Pi session file, or what `pi --mode json` printed. Abandoned branches count: they ran. */
export function readPi(file: LogFile): Log {
  const conversation = new Conversation();
  const summaries = conversation.summariser(/context summarization assistant/);
  let cwd: string | undefined;
  for (const { record, number } of file.records("note")) {
    if (record.type === "session") cwd ??= asText(record.cwd);
    if (record.type === "message" || record.type === "message_end")
      addMessage(conversation, asObject(record.message), number);
    if (record.type !== "compaction" && record.type !== "branch_summary") continue;
    conversation.markCompacted();
    const model = conversation.steps.at(-1)?.model ?? "";
    const usage = usageOf(record.usage);
    if (usage) summaries.addStep({ model, text: asText(record.summary), usage, finishReason: "stop", time: number });
    else file.note(`the tokens of the summary on line ${number} are not logged.`);
  }
  return { conversations: summaries.steps.length > 0 ? [conversation, summaries] : [conversation], cwd };
}

function addMessage(conversation: Conversation, message: JsonObject, time: number): void {
  const { role, content, stopReason } = message;
  if (role === "user") for (const text of textsOf(content)) conversation.addUserTurn(text);
  if (role === "toolResult")
    conversation.addResult(callId(message.toolCallId), resultOf(content), message.isError === true);
  if (role !== "assistant") return;
  const step = conversation.addStep({
    model: asText(message.model),
    text: joinBlocks(content, "text"),
    reasoning: joinBlocks(content, "thinking", "thinking"),
    usage: usageOf(message.usage),
    finishReason: asText(stopReason),
    time,
    ...((stopReason === "error" || stopReason === "aborted") && { failed: true }),
  });
  for (const { type, id, name, arguments: args } of asObjects(content)) {
    if (type === "toolCall") conversation.addCall(step, callId(id), asText(name), args ?? {});
  }
}

/** With the Responses protocol, Pi appends `|` and the item's id. */
function callId(logged: Json | undefined): string {
  return asText(logged).replace(/\|.*/, "");
}

/** Pi leaves cached tokens out of its input count. */
function usageOf(logged: Json | undefined): Usage | undefined {
  if (!isObject(logged)) return undefined;
  return {
    inputTokens: tokens(logged.input) + tokens(logged.cacheRead) + tokens(logged.cacheWrite),
    outputTokens: tokens(logged.output),
    cacheReadTokens: tokens(logged.cacheRead),
    cacheWriteTokens: tokens(logged.cacheWrite),
    reasoningTokens: tokens(logged.reasoning),
  };
}
