import type { ModelReply, Protocol, RequestHead } from "../../protocols/types.ts";
import type { Step, ToolCall } from "../../trajectory/types.ts";
import { sumUsage } from "../../trajectory/usage.ts";
import type { Call } from "../types.ts";
import type { Ending, ToolTurn } from "./history.ts";

/** One agent's calls to the model. */
export interface Conversation {
  /** The name that the harness gave with `agent()`. */
  label: string | undefined;
  opening: string;
  /** Its latest call, and that call's request. */
  call: Call;
  head: RequestHead;
  steps: Step[];
  /** The tool calls whose results have not gone back yet. */
  open: ToolCall[];
  /** The user's text in the latest request that is new. */
  prompt?: string;
  parent?: Conversation;
  spawnedBy?: ToolCall;
}

/** Settles the open tool calls with the results that a new request holds. */
export function takeResults(conversation: Conversation, protocol: Protocol, head: RequestHead, ending: Ending): void {
  const { open } = conversation;
  if (open.length === 0) return;
  const latest = new Set(conversation.steps.at(-1)?.toolCalls);
  // Ids repeat within a conversation, and some providers give none.
  const callOf = ({ id, name }: ToolTurn): ToolCall | undefined =>
    (id
      ? (open.find((call) => call.id === id && latest.has(call)) ?? open.findLast((call) => call.id === id))
      : undefined) ?? open.find((call) => latest.has(call) && (!call.id || !id) && (name ?? call.name) === call.name);
  const take = (turn: ToolTurn): void => {
    const call = callOf(turn);
    if (!call) return;
    open.splice(open.indexOf(call), 1);
    call.result = turn.result;
    call.status = turn.isError === undefined ? "answered" : turn.isError ? "error" : "ok";
  };
  ending.results.forEach(take);
  if (open.length === 0) return;
  // Some harnesses put each result straight after its call.
  const added = head.items.slice(head.previousId ? 0 : conversation.head.items.length, ending.start);
  for (const turn of added.flatMap((item) => protocol.readItem(item))) if (turn.role === "tool") take(turn);
}

/** Whether the model said anything, as against an error or a stream that ended before it began. */
export function isAnswer(
  { channel, reply, isIncomplete }: Call,
  { text, reasoning, toolCalls, finishReason, error, pending }: ModelReply,
): boolean {
  if (!reply || !channel.provider?.isAccepted(reply) || pending) return false;
  return Boolean(text || reasoning || toolCalls.length > 0 || (!error && (finishReason || !isIncomplete)));
}

/** The step's `agent` is left for the caller to fill in. */
export function toStep(reply: ModelReply, { head, prompt }: Conversation, { timing }: Call): Step {
  const toolCalls = reply.toolCalls.map(({ id, name, args, builtin, result, isError }): ToolCall => {
    if (builtin) return { id, name, args, result, status: isError ? "error" : "ok", builtin };
    const isUnknown = head.tools.length > 0 && !head.tools.some((tool) => tool.name === name);
    return { id, name, args, status: "unanswered", ...(isUnknown && { unknown: true }) };
  });
  const step: Step = {
    agent: "",
    model: reply.model || head.model,
    text: reply.text,
    reasoning: reply.reasoning,
    toolCalls,
    usage: reply.usage ?? sumUsage([]),
    finishReason: reply.finishReason || (reply.error ? "error" : ""),
  };
  if (prompt !== undefined) step.prompt = prompt;
  if (!reply.usage) step.usageUnknown = true;
  if (timing) step.timing = timing;
  return step;
}
