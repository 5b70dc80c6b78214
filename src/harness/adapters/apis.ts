import { oneOf } from "../program/options.ts";

/** The protocols that a CLI with no provider of its own can be told to speak. */
export const APIS = {
  "openai-chat": { provider: "openai", model: "gpt-5.5" },
  "openai-responses": { provider: "openai", model: "gpt-5.5" },
  "anthropic-messages": { provider: "anthropic", model: "claude-sonnet-4-6" },
};

export type Api = keyof typeof APIS;

export const API = oneOf(Object.keys(APIS));
