import type { ModelReply } from "../protocols/types.ts";
import { canonicalJson } from "../shared/json.ts";

/** What a model did at one step. An answer has no calls, and its wording is no part of the action. */
export interface Action {
  /** Sorted, because calls of one step have no order. `args` is JSON with its keys sorted. */
  calls: { name: string; args: string }[];
}

export function actionOf({ toolCalls }: Pick<ModelReply, "toolCalls">): Action {
  const calls = toolCalls.map(({ name, args }) => ({ name, args: canonicalJson(args) ?? "" }));
  return { calls: calls.sort((a, b) => (`${a.name}(${a.args}` < `${b.name}(${b.args}` ? -1 : 1)) };
}

/** Two actions are the same exactly when their descriptions are. */
export function describeAction({ calls }: Action): string {
  return calls.map(({ name, args }) => `${name}(${args})`).join(", ") || "answers";
}

export function toolsOf({ calls }: Action): string {
  return calls.map(({ name }) => name).join();
}
