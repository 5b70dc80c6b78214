import type { Json } from "../shared/json.ts";
import type { Usage } from "../trajectory/types.ts";
import { sumUsage } from "../trajectory/usage.ts";
import { asCount, asObject, asObjects } from "./fields.ts";

/**
 * The token counts in a provider's reply, or in one event of it, that no protocol reads: embeddings, images, audio,
 * reranking, compaction, and models of other protocols. Nothing when it has none, as when it is billed by the second.
 */
export function readOtherUsage(json: Json): Usage | undefined {
  const body = asObject(json);
  // OpenAI and those like it, Voyage and Bedrock have `usage`, Gemini has `usageMetadata`, Cohere has `billed_units`.
  const holder = asObject(body.usage ?? body.usageMetadata ?? body.meta);
  const counts = asObject(holder.billed_units ?? holder);
  const input =
    counts.prompt_tokens ??
    counts.input_tokens ??
    counts.inputTokens ??
    counts.promptTokenCount ??
    // Amazon Titan, and Ollama.
    body.inputTextTokenCount ??
    body.prompt_eval_count ??
    vertexTokens(asObjects(body.predictions).map(({ embeddings }) => asObject(embeddings).statistics));
  const total = counts.total_tokens ?? counts.totalTokenCount;
  if (typeof (input ?? total) !== "number") return undefined;
  const inputTokens = asCount(input ?? total);
  const output = counts.completion_tokens ?? counts.output_tokens ?? counts.outputTokens ?? body.eval_count;
  const details = asObject(counts.input_tokens_details ?? counts.prompt_tokens_details);
  const outputTokens = input === undefined ? 0 : Math.max(asCount(output), asCount(total) - inputTokens);
  return sumUsage([{ inputTokens, outputTokens, cacheReadTokens: asCount(details.cached_tokens) }]);
}

/** Vertex AI counts each embedded text apart. */
function vertexTokens(statistics: (Json | undefined)[]): number | undefined {
  return statistics.reduce<number>((sum, each) => sum + asCount(asObject(each).token_count), 0) || undefined;
}
