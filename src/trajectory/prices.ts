import type { ModelPrice } from "@pydantic/genai-prices";
import { requireLazily } from "../shared/lazy.ts";
import type { Price, Usage } from "./types.ts";

type Prices = Record<string, Price>;

/**
 * What tokens summed over many calls cost in US dollars, or `undefined` when a model has no known price. A sum does
 * not show how long each prompt was, so surcharges for long prompts are left out.
 */
export function costOf(usageByModel: Record<string, Usage>, prices: Prices = {}): number | undefined {
  let total = 0;
  for (const [model, usage] of Object.entries(usageByModel)) {
    const price = priceOf(model, 0, prices);
    if (!price) return undefined;
    total += charge(usage, price);
  }
  return total;
}

/** What one model call cost in US dollars, or `undefined` when the model has no known price. */
export function costOfCall(model: string, usage: Usage, prices: Prices = {}): number | undefined {
  const price = priceOf(model, usage.inputTokens, prices);
  return price && charge(usage, price);
}

function charge(usage: Usage, price: Price): number {
  const uncached = Math.max(0, usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens);
  const perMillion =
    uncached * price.input +
    usage.cacheReadTokens * (price.cacheRead ?? price.input) +
    usage.cacheWriteTokens * (price.cacheWrite ?? price.input) +
    usage.outputTokens * price.output;
  return perMillion / 1e6;
}

function priceOf(model: string, promptTokens: number, prices: Prices): Price | undefined {
  // A provider answers a request for "gpt-4o" under the name "gpt-4o-2024-08-06".
  const configured = [model, model.replace(/-\d{4}-?\d\d-?\d\d$/, "")].find((name) => Object.hasOwn(prices, name));
  if (configured !== undefined) return prices[configured];

  const listed = listedRates(model);
  const rate = (key: string): number | undefined => {
    const entry = listed[key];
    if (typeof entry !== "object") return entry;
    return entry.tiers.findLast((tier) => promptTokens > tier.start)?.price ?? entry.base;
  };
  const [input, output] = [rate("input_mtok"), rate("output_mtok")];
  if (input === undefined) return undefined;
  return { input, output: output ?? 0, cacheRead: rate("cache_read_mtok"), cacheWrite: rate("cache_write_mtok") };
}

const ratesByModel = new Map<string, ModelPrice>();

function listedRates(model: string): ModelPrice {
  let rates = ratesByModel.get(model);
  if (!rates) {
    const { calcPrice } = requireLazily<typeof import("@pydantic/genai-prices")>("@pydantic/genai-prices");
    // Some providers charge by the hour of the day, and a replay must not cost more in the morning.
    const timestamp = new Date(new Date().setUTCHours(12, 0, 0, 0));
    rates = calcPrice({}, model, { timestamp })?.model_price ?? {};
    ratesByModel.set(model, rates);
  }
  return rates;
}
