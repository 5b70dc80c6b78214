import * as z from "zod/mini";

/** The protocols that a CLI with no provider of its own can be told to speak. */
export const APIS = {
  "openai-chat": { provider: "openai", model: "gpt-5.5" },
  "openai-responses": { provider: "openai", model: "gpt-5.5" },
  "anthropic-messages": { provider: "anthropic", model: "claude-sonnet-4-6" },
};

export type Api = keyof typeof APIS;

export const apiSchema = z.enum(Object.keys(APIS) as Api[]);
