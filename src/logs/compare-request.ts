import type { Turn } from "../protocols/types.ts";
import type { ToolCall } from "../trajectory/types.ts";
import type { LoggedStep } from "./conversation.ts";
import { textOf } from "./values.ts";

export type Same = (past: string, current: string) => boolean;
type AssistantTurn = Extract<Turn, { role: "assistant" }>;

/** The end of a request: the last reply in its history, and what the harness added after that. */
export interface RequestEnd {
  reply?: AssistantTurn;
  userTurns: string[];
  results: Extract<Turn, { role: "tool" }>[];
}

export interface Difference {
  /** Such as `the result of bash`. */
  what: string;
  logged: string;
  current: string;
}

export function endOf(turns: Turn[]): RequestEnd {
  const last = turns.findLastIndex((turn) => turn.role === "assistant");
  // The Responses protocol sends one reply as several items.
  const first = turns.findLastIndex((turn, index) => index < last && turn.role !== "assistant") + 1;
  const parts = turns.slice(first, last + 1).filter((turn) => turn.role === "assistant");
  const added = turns.slice(last + 1);
  return {
    reply: parts[0] && {
      role: "assistant",
      text: parts.map((part) => part.text).join(""),
      toolCalls: parts.flatMap((part) => part.toolCalls),
    },
    userTurns: added.flatMap((turn) => (turn.role === "user" && turn.text !== "" ? [turn.text] : [])),
    results: added.filter((turn) => turn.role === "tool"),
  };
}

/** The calls that a harness has to answer. */
export function harnessCalls<Call extends Pick<ToolCall, "builtin">>(reply: { toolCalls: Call[] }): Call[] {
  return reply.toolCalls.filter((call) => !call.builtin);
}

/** The first tool result that differs from the one that the log holds for `previous`. */
export function compareResults(previous: LoggedStep, end: RequestEnd, same: Same): Difference | undefined {
  const left = [...end.results];
  const calls = harnessCalls(previous);
  const ids = new Set(calls.map((call) => call.id));
  for (const call of calls) {
    // Some protocols carry no ids, and some harnesses rewrite them: results then pair up in order.
    const byId = left.findIndex((result) => result.id === call.id);
    const index = byId >= 0 ? byId : left.findIndex((result) => !ids.has(result.id));
    const [sent] = index >= 0 ? left.splice(index, 1) : [];
    if (call.status === "unanswered") continue;
    const what = `the result of ${call.name}`;
    const logged = resultText(call.result);
    if (!sent) return { what, logged, current: "(no result was sent)" };
    const current = resultText(sent.result);
    if (!same(logged, current)) return { what, logged, current };
    if (sent.isError !== undefined && call.status !== "answered" && sent.isError !== (call.status === "error")) {
      return { what: `the status of ${call.name}`, logged: call.status, current: sent.isError ? "error" : "ok" };
    }
  }
  return undefined;
}

/** The first logged user turn that the request lacks. Turns that the log lacks differ only if it `holdsAll`. */
export function compareUserTurns(
  logged: string[],
  end: RequestEnd,
  holdsAll: boolean,
  same: Same,
): Difference | undefined {
  const what = "the user's turn";
  let next = 0;
  for (const text of logged) {
    const index = end.userTurns.findIndex((sent, at) => (holdsAll ? at === next : at >= next) && same(text, sent));
    if (index < 0) return { what, logged: text, current: end.userTurns[next] ?? "(nothing was sent)" };
    next = index + 1;
  }
  const extra = holdsAll ? end.userTurns[next] : undefined;
  return extra === undefined ? undefined : { what, logged: "(none)", current: extra };
}

/** Images and the like take a different form in each protocol, so of a list of parts only the text is compared. */
function resultText(result: unknown): string {
  if (typeof result === "string") return result;
  return Array.isArray(result) ? textOf(result) : JSON.stringify(result);
}
