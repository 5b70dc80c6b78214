import { PLACEHOLDER_KEY } from "../secrets/secrets.ts";
import { currentNetwork } from "./context.ts";
import { setEnvironmentDefaults } from "./node-internals.ts";

const KEY_VARIABLES = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "AZURE_OPENAI_API_KEY",
  "AZURE_API_KEY",
  "DEEPSEEK_API_KEY",
  "OPENROUTER_API_KEY",
  "GROQ_API_KEY",
  "MISTRAL_API_KEY",
  "XAI_API_KEY",
  "TOGETHER_API_KEY",
  "FIREWORKS_API_KEY",
  "COHERE_API_KEY",
  "AI_GATEWAY_API_KEY",
];

/**
 * Lets SDK constructors run without a key. In a paid run the placeholders are inherited by `process.env`, not set on it,
 * so a `.env` loader still sees the variables as free, and they give way to any real key, so as not to shadow it.
 */
export function supplyPlaceholderKeys(paid: boolean): void {
  if (!paid) return KEY_VARIABLES.forEach((name) => (process.env[name] ||= PLACEHOLDER_KEY));
  // An unset secret reaches a CI job as an empty variable.
  for (const name of KEY_VARIABLES) if (process.env[name] === "") delete process.env[name];
  const isSet = (name: string): boolean => Object.hasOwn(process.env, name);
  setEnvironmentDefaults(KEY_VARIABLES, () =>
    currentNetwork()?.paid && KEY_VARIABLES.some(isSet) ? undefined : PLACEHOLDER_KEY,
  );
}
