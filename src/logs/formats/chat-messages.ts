import { configError } from "../../shared/errors.ts";
import { isObject, type Json } from "../../shared/json.ts";
import { Conversation } from "../conversation.ts";
import type { Log } from "../types.ts";
import { asArgs, asObject, asObjects, asResult, asText, textOf } from "../values.ts";

/** Reads a list of Chat Completions messages. Such a list holds no token counts. */
export function readChatMessages(messages: Json[], model: string, path: string): Log {
  const conversation = new Conversation();
  for (const [index, item] of messages.entries()) {
    const message = asObject(item);
    const refuse = (fault: string): Error =>
      configError(`${path}: message ${index + 1} ${fault}. Give one conversation, as Chat Completions messages.`);
    if (asObjects(message.content).some((part) => part.type === "tool_use" || part.type === "tool_result")) {
      throw refuse("holds Anthropic tool blocks");
    }
    switch (asText(message.role).toLowerCase()) {
      case "system":
      case "developer":
        break;
      case "user":
        conversation.addUserTurn(textOf(message.content));
        break;
      case "assistant": {
        const step = conversation.addStep({
          model,
          text: textOf(message.content, "") || asText(message.refusal),
          reasoning: asText(message.reasoning_content ?? message.reasoning),
        });
        const legacy = isObject(message.function_call) ? [{ function: message.function_call }] : [];
        for (const call of asObjects(message.tool_calls ?? legacy)) {
          const { name, arguments: args, input } = asObject(call.function ?? call.custom);
          if (typeof name !== "string") throw refuse("has a tool call with no function name");
          conversation.addCall(step, asText(call.id), name, input ?? asArgs(args));
        }
        step.finishReason = step.toolCalls.length > 0 ? "tool_calls" : "stop";
        break;
      }
      case "tool":
      case "function":
        conversation.addResult(asText(message.tool_call_id), asResult(message.content));
        break;
      default:
        throw refuse(message.role === undefined ? "has no role" : `has the role ${JSON.stringify(message.role)}`);
    }
  }
  return { conversations: [conversation], allUserTurns: true };
}
