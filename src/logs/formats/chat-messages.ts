import { asObject, asObjects, asText } from "../../protocols/fields.ts";
import { openaiChat } from "../../protocols/openai-chat/index.ts";
import type { Json } from "../../shared/json.ts";
import { Conversation } from "../conversation.ts";
import type { LogFile } from "../log-file.ts";
import type { Log } from "../types.ts";

/** Reads a list of Chat Completions messages. Such a list holds no token counts. */
export function readChatMessages(messages: Json[], model: string, file: LogFile): Log {
  if (messages.length === 0) throw file.error("the list of messages is empty.");
  const conversation = new Conversation();
  for (const [index, item] of messages.entries()) {
    const refuse = (fault: string): Error =>
      file.error(`message ${index + 1} ${fault}. Give one conversation, as a list of Chat Completions messages.`);
    const message = asObject(item);
    if (asObjects(message.content).some((part) => /^tool[-_]/.test(asText(part.type))) || "parts" in message) {
      throw refuse("is in another provider's form");
    }
    const [turn] = openaiChat.readItem({ ...message, role: asText(message.role).toLowerCase() });
    if (!turn) throw refuse(message.role === undefined ? "has no role" : `has the role "${asText(message.role)}"`);

    if (turn.role === "user") conversation.addUserTurn(turn.text);
    if (turn.role === "tool") conversation.addResult(turn.id, turn.result);
    if (turn.role !== "assistant") continue;
    const step = conversation.addStep({
      model,
      text: turn.text,
      reasoning: asText(message.reasoning_content ?? message.reasoning),
      finishReason: turn.toolCalls.length > 0 ? "tool_calls" : "stop",
    });
    for (const { id, name, args } of turn.toolCalls) {
      if (name === "") throw refuse("has a tool call with no function name");
      conversation.addCall(step, id, name, args);
    }
  }
  return { conversations: [conversation], allUserTurns: true };
}
