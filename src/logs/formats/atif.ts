import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { resultOf, textOf } from "../../protocols/content.ts";
import { asObject, asObjects, asText } from "../../protocols/fields.ts";
import { readJson } from "../../shared/files.ts";
import { isObject, type Json, type JsonObject } from "../../shared/json.ts";
import type { ToolCall, Usage } from "../../trajectory/types.ts";
import { Conversation, type LoggedStep } from "../conversation.ts";
import type { LogFile } from "../log-file.ts";
import type { Log } from "../types.ts";
import { tokens } from "./values.ts";

/** One document, which holds a conversation or continues it. */
interface Part {
  document: JsonObject;
  file: LogFile;
  conversation: Conversation;
}

/** Reads an ATIF v1 document with its continuations and sub-agents, embedded or in files of their own. */
export function readAtif(document: JsonObject, file: LogFile): Log {
  const main = new Conversation();
  const conversations = new Set<Conversation>();
  const opened = new Set([resolve(file.path)]);
  const parts: Part[] = [{ document, file, conversation: main }];

  for (const part of parts) {
    const { conversation } = part;
    conversations.add(conversation);
    const follow = (reference: string): Omit<Part, "conversation"> | undefined => {
      const path = resolve(dirname(part.file.path), reference);
      if (opened.has(path)) return undefined;
      opened.add(path);
      if (!existsSync(path)) {
        part.file.note(`${reference} was not found. Its steps and tokens are left out.`);
        return undefined;
      }
      const other = part.file.related(path);
      return { file: other, document: asObject(readJson(path, other.shownAs, "Use an undamaged copy.") as Json) };
    };
    const addChild = (found: Omit<Part, "conversation"> | undefined, spawnedBy?: ToolCall): void => {
      if (!found) return;
      const child = new Conversation(asText(asObject(found.document.agent).name) || "subagent");
      parts.push({ ...found, conversation: Object.assign(child, { parent: conversation, spawnedBy }) });
    };

    const references = addSteps(part);
    const origins = new Map(references.toReversed().map(({ reference, call }) => [reference.trajectory_id, call]));
    const embedded = asObjects(part.document.subagent_trajectories);
    for (const child of embedded) addChild({ document: child, file: part.file }, origins.get(child.trajectory_id));
    const embeddedIds = new Set(embedded.map((child) => child.trajectory_id));
    for (const { reference, call } of references) {
      const path = asText(reference.trajectory_path);
      if (path && !embeddedIds.has(reference.trajectory_id ?? null)) addChild(follow(path), call);
    }
    const next = asText(part.document.continued_trajectory_ref);
    const continuation = next ? follow(next) : undefined;
    if (continuation) {
      conversation.markCompacted();
      parts.push({ ...continuation, conversation });
    }
  }

  const steps = [...conversations].flatMap((conversation) => conversation.steps);
  const totals = asObject(document.final_metrics);
  if (totals.total_prompt_tokens != null && !document.continued_trajectory_ref && steps.every((step) => !step.usage)) {
    file.note("only total token counts are given. They are put on the last step.");
    for (const step of steps) step.usage = step === main.steps.at(-1) ? usageOf(totals, "total_") : {};
  }
  return { conversations: [...conversations] };
}

/** Returns the references to sub-agents, each with the call that made it. */
function addSteps({ document, file, conversation }: Part): { reference: JsonObject; call?: ToolCall }[] {
  const version = asText(document.schema_version);
  if (!/^ATIF-v1(\.\d+)?$/i.test(version)) {
    throw file.error(
      `schema_version is "${version}", and Retread reads ATIF-v1.x. Convert the file, or upgrade vitest-retread.`,
    );
  }
  if (!Array.isArray(document.steps)) throw file.error("an ATIF document needs a list of `steps`.");

  return document.steps.flatMap((item, index) => {
    const entry = asObject(item);
    const source = asText(entry.source).toLowerCase();
    if (!["system", "user", "agent"].includes(source)) {
      throw file.error(`step ${index + 1} needs a \`source\` of "system", "user" or "agent".`);
    }
    if (entry.is_copied_context === true) return [];
    if (source === "user") conversation.addUserTurn(textOf(entry.message));
    if (isObject(asObject(entry.extra).context_management)) conversation.markCompacted();
    const step =
      source === "agent" ? addReply(conversation, entry, asText(asObject(document.agent).model_name)) : undefined;

    const results = asObjects(asObject(entry.observation).results);
    return results.flatMap((result, position) => {
      const inOrder = step?.toolCalls.length === results.length ? step.toolCalls[position]?.id : undefined;
      const id = asText(result.source_call_id) || inOrder;
      const { is_error: isError, unanswered } = asObject(result.extra);
      let call = step?.toolCalls.find((each) => each.id === id);
      if (id === undefined) {
        // An agent without tool calls gets what happened as the next user turn.
        if (step?.toolCalls.length === 0) conversation.addUserTurn(textOf(result.content));
      } else if (unanswered !== true) {
        call =
          conversation.addResult(id, resultOf(result.content), typeof isError === "boolean" ? isError : undefined) ??
          call;
      }
      return asObjects(result.subagent_trajectory_ref).map((reference) => ({ reference, call }));
    });
  });
}

function addReply(conversation: Conversation, entry: JsonObject, defaultModel: string): LoggedStep {
  const calls = asObjects(entry.tool_calls);
  const step = conversation.addStep({
    model: asText(entry.model_name) || defaultModel,
    text: textOf(entry.message),
    reasoning: asText(entry.reasoning_content),
    usage: entry.llm_call_count === 0 ? {} : usageOf(asObject(entry.metrics), ""),
    finishReason: asText(asObject(entry.extra).finish_reason ?? (calls.length > 0 ? "tool_calls" : "stop")),
  });
  for (const { tool_call_id: id, function_name: name, arguments: args, extra } of calls) {
    const { wrapped, builtin } = asObject(extra);
    const call = conversation.addCall(
      step,
      asText(id),
      asText(name),
      wrapped === true ? asObject(args).input : (args ?? {}),
    );
    if (builtin === true) call.builtin = true;
  }
  return step;
}

function usageOf(metrics: JsonObject, prefix: string): Usage | undefined {
  const [input, output] = [metrics[`${prefix}prompt_tokens`], metrics[`${prefix}completion_tokens`]];
  if (input == null && output == null) return undefined;
  const extra = asObject(metrics.extra);
  return {
    inputTokens: tokens(input),
    outputTokens: tokens(output),
    cacheReadTokens: tokens(metrics[`${prefix}cached_tokens`]),
    cacheWriteTokens: tokens(extra.cache_creation_input_tokens),
    reasoningTokens: tokens(extra.reasoning_tokens),
  };
}
