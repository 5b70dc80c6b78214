import { configError, messageOf, RetreadError } from "../shared/errors.ts";
import { listProblems, problemsOf } from "../shared/options.ts";
import { count, shorten } from "../shared/text.ts";
import type { Usage } from "../trajectory/types.ts";
import { replySchema, type ScriptedReply } from "./script-schema.ts";
import type { ErrorToWrite, ModelRequest, ReplyToWrite, StandIn } from "./types.ts";

export type { ScriptedReply };

export type ScriptFunction = (request: ModelRequest) => string | ScriptedReply;

/**
 * A scripted model: a list of replies, each given once, or one function that answers every request.
 *
 * @example
 * const script: Script = [{ toolCalls: [{ name: "find_order", args: { id: "A-100" } }] }, "It has shipped."];
 */
export type Script = (string | ScriptedReply | ScriptFunction)[] | ScriptFunction;

interface Entry {
  /** The place in the script, counted from 1. Ids come from it, so they do not depend on the order of requests. */
  number: number;
  reply: ScriptedReply | ScriptFunction;
  when?: string | RegExp;
}

const TOKENS_PER_PART = 10;

/** A stand-in that answers from `script`. Make one for each run: it keeps track of the replies it has given. */
export function scriptedModel(script: Script): StandIn {
  if (Array.isArray(script)) return listModel(script);
  if (typeof script !== "function") {
    throw configError(`script must be a list of replies or a function, such as ["Done."], but it is ${typeof script}.`);
  }
  let calls = 0;
  return { answer: (request) => toReply({ number: ++calls, reply: script }, request), leftOver: () => undefined };
}

function listModel(script: Exclude<Script, ScriptFunction>): StandIn {
  const entries = Array.from(script, (given, index): Entry => {
    const number = index + 1;
    if (typeof given === "function") return { number, reply: given };
    const reply = parseScriptedReply(given, `Reply ${number} of the script`);
    return { number, reply, when: reply.when };
  });
  const reserved = new Set(entries.filter(({ when }) => when !== undefined));
  const inOrder = entries.filter(({ when }) => when === undefined);
  // A request that continues a reply by its id does not repeat the earlier user turns.
  const promptsByReply = new Map<string | undefined, string[]>();
  let calls = 0;

  return {
    answer(request) {
      calls++;
      const prompts =
        reserved.size > 0
          ? [...(promptsByReply.get(request.previousId ?? request.conversationId) ?? []), ...promptsOf(request)]
          : [];
      const entry = [...reserved].find(({ when }) => prompts.some((text) => holds(text, when!))) ?? inOrder.shift();
      if (!entry) throw outOfReplies(calls, entries.length, [...reserved], request);
      reserved.delete(entry);
      const reply = toReply(entry, request);
      if ("id" in reply) promptsByReply.set(request.conversationId ?? reply.id, prompts);
      return reply;
    },
    leftOver() {
      const unused = [...reserved, ...inOrder].sort((a, b) => a.number - b.number);
      if (unused.length === 0) return undefined;
      return (
        `The harness made ${count(calls, "model call")} and never asked for this part of the script:\n${list(unused)}\n` +
        "Remove it from the script, or find out why the harness stopped early."
      );
    },
  };
}

/** Checks one reply of a script. `place` starts the error's message. */
function parseScriptedReply(reply: unknown, place: string): ScriptedReply {
  if (reply instanceof Promise) throw configError(`${place} is a promise. A script's functions must not be async.`);
  const problems = problemsOf(replySchema, reply);
  if (problems.length > 0) throw configError(listProblems(`${place} is not valid`, problems));
  return typeof reply === "string" ? { text: reply } : (reply as ScriptedReply);
}

function promptsOf({ system, turns }: ModelRequest): string[] {
  return [system, ...turns.flatMap((turn) => (turn.role === "user" || turn.role === "system" ? [turn.text] : []))];
}

function holds(text: string, when: string | RegExp): boolean {
  return typeof when === "string" ? text.includes(when) : text.search(when) >= 0;
}

function toReply({ number, reply }: Entry, request: ModelRequest): ReplyToWrite | ErrorToWrite {
  const given = typeof reply === "function" ? callScript(reply, number, request) : reply;
  if (given.status !== undefined) return { status: given.status, message: given.message ?? "A scripted error." };
  const toolCalls = (given.toolCalls ?? []).map(({ id, name, args }, index) => ({
    id: id ?? `call_${number}_${index + 1}`,
    name,
    args: args ?? {},
  }));
  return {
    id: `scripted_${number}`,
    model: request.model,
    text: given.text ?? "",
    reasoning: given.reasoning ?? "",
    toolCalls,
    usage: usageOf(given, request),
    finishReason: given.finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "stop"),
  };
}

function callScript(script: ScriptFunction, number: number, request: ModelRequest): ScriptedReply {
  let reply: unknown;
  try {
    reply = script(request);
  } catch (error) {
    if (error instanceof RetreadError) throw error;
    throw configError(`The script's function threw at reply ${number}: ${messageOf(error)}`, { cause: error });
  }
  return parseScriptedReply(reply, `Reply ${number}, which the script's function returned,`);
}

/** The estimate counts turns and parts, not characters: text holds paths, whose length differs between machines. */
function usageOf({ usage = {}, reasoning, toolCalls = [] }: ScriptedReply, request: ModelRequest): Usage {
  const { cacheReadTokens = 0, cacheWriteTokens = 0 } = usage;
  const { reasoningTokens = reasoning && usage.outputTokens === undefined ? TOKENS_PER_PART : 0 } = usage;
  return {
    inputTokens: usage.inputTokens ?? TOKENS_PER_PART * (1 + request.turns.length) + cacheReadTokens + cacheWriteTokens,
    outputTokens: usage.outputTokens ?? TOKENS_PER_PART * (1 + toolCalls.length) + reasoningTokens,
    cacheReadTokens,
    cacheWriteTokens,
    reasoningTokens,
  };
}

function outOfReplies(call: number, total: number, reserved: Entry[], request: ModelRequest): RetreadError {
  const last = request.turns.at(-1);
  const ending = last && `${last.role}: ${shorten(JSON.stringify("text" in last ? last.text : last.result), 200)}`;
  const lines = [
    `The script has no reply for model call ${call}: it holds ${total} in all.`,
    ending && `The request ends with ${ending}`,
    reserved.length > 0 && `These are kept for other requests:\n${list(reserved)}`,
    "Add a reply to the script, or find out why the harness made this call.",
  ];
  return new RetreadError("divergence", lines.filter(Boolean).join("\n"));
}

function list(entries: Entry[]): string {
  const lines = entries.slice(0, 5).map(({ number, reply, when }) => {
    const condition = when === undefined ? "" : ` (when ${typeof when === "string" ? JSON.stringify(when) : when})`;
    return `  reply ${number}${condition}: ${summarise(reply)}`;
  });
  return [...lines, ...(entries.length > 5 ? [`  and ${entries.length - 5} more`] : [])].join("\n");
}

function summarise(reply: Entry["reply"]): string {
  if (typeof reply === "function") return "a function";
  if (reply.status !== undefined) return `status ${reply.status}`;
  if (reply.toolCalls?.length) return `calls ${reply.toolCalls.map(({ name }) => name).join(", ")}`;
  return JSON.stringify(shorten(reply.text ?? "", 60));
}
