import type { Json, JsonObject } from "../shared/json.ts";
import type { Billing, Usage } from "../trajectory/types.ts";
import { asCount, asObject } from "./fields.ts";

const TICKS_PER_DOLLAR = 1e10;

/**
 * `usage`, made to add up to the provider's own total. The difference goes to the output, since that is where providers
 * disagree: xAI and Gemini count reasoning beside it, and others inside it.
 */
export function withTotal(usage: Usage, total: Json | undefined): Usage {
  const { inputTokens, outputTokens } = usage;
  if (typeof total !== "number" || total <= 0 || total === inputTokens + outputTokens) return usage;
  if (total >= inputTokens) return { ...usage, outputTokens: total - inputTokens };
  return { ...usage, inputTokens: Math.max(0, total - outputTokens), outputTokens: Math.min(total, outputTokens) };
}

/** The cost in US dollars that a `usage` states, as those of xAI, OpenRouter, Perplexity and DeepInfra do. */
export function statedCost(usage: JsonObject): number | undefined {
  if (typeof usage.cost_in_usd_ticks === "number") return usage.cost_in_usd_ticks / TICKS_PER_DOLLAR;
  const cost = asObject(usage.cost).total_cost ?? usage.cost ?? usage.estimated_cost;
  if (typeof cost !== "number") return undefined;
  // With the user's own key, OpenRouter's cost is only its fee, and the provider behind it charges the rest.
  return cost + (usage.is_byok === true ? asCount(asObject(usage.cost_details).upstream_inference_cost) : 0);
}

/** The counts that are above zero, or nothing when none is. */
export function surchargedOf(counts: NonNullable<Billing["surcharged"]>): Billing["surcharged"] {
  if (!Object.values(counts).some((count) => count > 0)) return undefined;
  return Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));
}

/** Notes those of `facts` that are known on a reply. Most replies have none. */
export function addBilling(reply: { billing?: Billing }, facts: Billing): void {
  for (const key in facts) {
    const fact = facts[key as keyof Billing];
    if (fact !== undefined) reply.billing = { ...reply.billing, [key]: fact };
  }
}

/** A service tier, unless it is the usual one. */
export function serviceTierOf(tier: Json | undefined): string | undefined {
  return tier === "flex" || tier === "priority" || tier === "fast" ? tier : undefined;
}
