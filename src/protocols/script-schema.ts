import type { ZodType } from "zod";
import { configError } from "../shared/errors.ts";
import { requireLazily } from "../shared/lazy.ts";
import type { Usage } from "../trajectory/types.ts";

export interface ScriptedReply {
  text?: string;
  reasoning?: string;
  toolCalls?: { name: string; args?: unknown; id?: string }[];
  usage?: Partial<Usage>;
  /** `stop`, `length` or `tool_calls`, each put in the protocol's word, or a word of the protocol's own. */
  finishReason?: string;
  /** Keeps this reply for a request whose system prompt or user turns hold this text or pattern. */
  when?: string | RegExp;
}

let schema: ZodType<ScriptedReply> | undefined;

/** Checks one reply of a script. `place` starts the error's message. */
export function parseScriptedReply(reply: unknown, place: string): ScriptedReply {
  if (typeof reply === "string") return { text: reply };
  if (reply instanceof Promise) throw configError(`${place} is a promise. A script's functions must not be async.`);
  const parsed = (schema ??= scriptedReplySchema()).safeParse(reply);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `  ${path.join(".") || "reply"}: ${message}`);
  throw configError(
    `${place} is not valid:\n${problems.join("\n")}\n` +
      "Give a string, or an object with text, reasoning, toolCalls: [{ name, args }], usage, finishReason or when.",
  );
}

export function scriptedReplySchema(): ZodType<ScriptedReply> {
  const { z } = requireLazily<typeof import("zod")>("zod");
  const tokens = z.int().nonnegative();
  const usage = z
    .strictObject({
      inputTokens: tokens,
      outputTokens: tokens,
      cacheReadTokens: tokens,
      cacheWriteTokens: tokens,
      reasoningTokens: tokens,
    })
    .partial()
    .refine(
      ({ inputTokens = Infinity, cacheReadTokens = 0, cacheWriteTokens = 0 }) =>
        inputTokens >= cacheReadTokens + cacheWriteTokens,
      "inputTokens includes cached tokens, so it cannot be less than they are",
    )
    .refine(
      ({ outputTokens = Infinity, reasoningTokens = 0 }) => outputTokens >= reasoningTokens,
      "outputTokens includes reasoning tokens, so it cannot be less than they are",
    );
  const toolCall = z.strictObject({ name: z.string().min(1), args: z.unknown().optional(), id: z.string().optional() });
  return z
    .strictObject({
      text: z.string(),
      reasoning: z.string(),
      toolCalls: z.array(toolCall),
      usage,
      finishReason: z.string().min(1),
      when: z.union([z.string(), z.instanceof(RegExp)], "Invalid input: expected a string or a RegExp"),
    })
    .partial();
}
