import type { JsonObject } from "../../shared/json.ts";
import { parseArguments, resultOf } from "../content.ts";
import { asText } from "../fields.ts";
import type { ModelToolCall, ToolResult } from "../types.ts";

/** The call that an item of the history or of a reply makes, if it makes one. */
export function readCall(item: JsonObject): ModelToolCall | undefined {
  const type = asText(item.type);
  if (!type.endsWith("_call")) return undefined;
  const call = {
    id: asText(item.call_id) || asText(item.id),
    name: asText(item.name) || type.slice(0, -"_call".length),
    args: argumentsOf(item),
  };
  // Only a call that the harness must answer has a `call_id`.
  if (type === "function_call" || (item.call_id && item.execution !== "server")) return call;
  const result = item.error ?? item.output ?? item.outputs ?? item.results ?? item.result ?? undefined;
  return { ...call, builtin: true, result, isError: item.status === "failed" || Boolean(item.error) };
}

/** The result that an item holds, if it answers a call. */
export function readResult(item: JsonObject): ToolResult | undefined {
  if (!asText(item.type).endsWith("_output")) return undefined;
  return {
    id: asText(item.call_id) || asText(item.id),
    result: resultOf(item.output ?? item.tools),
    ...(item.type === "apply_patch_call_output" && { isError: item.status === "failed" }),
  };
}

function argumentsOf(item: JsonObject): unknown {
  if (item.type === "custom_tool_call") return asText(item.input);
  if (item.code != null) return { code: item.code };
  if (item.queries) return { queries: item.queries };
  return item.action ?? item.actions ?? item.operation ?? parseArguments(item.arguments);
}
