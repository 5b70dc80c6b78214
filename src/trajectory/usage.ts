import type { Usage } from "./types.ts";

export function sumUsage(usages: Iterable<Partial<Usage>>): Usage {
  const sum: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };
  for (const usage of usages) {
    sum.inputTokens += usage.inputTokens ?? 0;
    sum.outputTokens += usage.outputTokens ?? 0;
    sum.cacheReadTokens += usage.cacheReadTokens ?? 0;
    sum.cacheWriteTokens += usage.cacheWriteTokens ?? 0;
    sum.reasoningTokens += usage.reasoningTokens ?? 0;
  }
  return sum;
}

export function totalTokens(usage: Usage): number {
  return usage.inputTokens + usage.outputTokens;
}
