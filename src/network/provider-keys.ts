import { PLACEHOLDER_KEY } from "../secrets/words.ts";
import { setEnvironmentDefaults } from "./node-internals.ts";
import { AZURE_KEY, signsInWithToken } from "./sign-in/azure-key.ts";
import { CLOUD_DEFAULTS, withoutLogins } from "./sign-in/cloud-variables.ts";

/** Where the providers' SDKs look for their key. */
export const KEY_VARIABLES = [
  "OPENAI_API_KEY",
  "ANTHROPIC_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  AZURE_KEY,
  "AZURE_API_KEY",
  "DEEPSEEK_API_KEY",
  "OPENROUTER_API_KEY",
  "GROQ_API_KEY",
  "MISTRAL_API_KEY",
  "XAI_API_KEY",
  "TOGETHER_API_KEY",
  "FIREWORKS_API_KEY",
  "COHERE_API_KEY",
  "CO_API_KEY",
  "AI_GATEWAY_API_KEY",
];

/** Without these, the AWS SDK goes looking for credentials in the home folder and on the network. */
const AWS_KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
/** An SDK acts differently when one of these is set, so they are only ever replaced. */
const OTHER_KEYS = [
  "AWS_SESSION_TOKEN",
  "AWS_BEARER_TOKEN_BEDROCK",
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_FOUNDRY_API_KEY",
  "CLAUDE_CODE_OAUTH_TOKEN",
  "CODEX_API_KEY",
  "OPENAI_ADMIN_KEY",
  "AZURE_OPENAI_AD_TOKEN",
  "AZURE_CLIENT_SECRET",
  "GOOGLE_VERTEX_API_KEY",
  "CEREBRAS_API_KEY",
  "DASHSCOPE_API_KEY",
  "DEEPINFRA_API_KEY",
  "HF_TOKEN",
  "MOONSHOT_API_KEY",
  "PERPLEXITY_API_KEY",
  "REPLICATE_API_TOKEN",
  "TOGETHER_AI_API_KEY",
  "VOYAGE_API_KEY",
];

export const PROVIDER_KEYS: ReadonlySet<string> = new Set([...KEY_VARIABLES, ...AWS_KEYS, ...OTHER_KEYS]);
const ALWAYS_SET = [...KEY_VARIABLES.filter((name) => name !== AZURE_KEY), ...AWS_KEYS];
const ONLY_REPLACED = [AZURE_KEY, ...OTHER_KEYS];

/** A stand-in for each provider's key and each login that `env` holds. `undefined` removes a variable. */
export function standInKeys(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const held = [...PROVIDER_KEYS].filter((name) => Object.hasOwn(env, name) && env[name]);
  return { ...Object.fromEntries(held.map((name) => [name, PLACEHOLDER_KEY])), ...withoutLogins(env) };
}

/** `standInKeys` for a program. One that inherits a replay's stand-ins also gets those that are no keys of `process.env`. */
export function standInsForProgram(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!ALWAYS_SET.every((name) => env[name] === PLACEHOLDER_KEY)) return standInKeys(env);
  const defaults = Object.entries(CLOUD_DEFAULTS).map(([name, valueIn]) => [name, env[name] || valueIn(env)]);
  return { ...(Object.fromEntries(defaults) as NodeJS.ProcessEnv), [AZURE_KEY]: PLACEHOLDER_KEY, ...standInKeys(env) };
}

/** What a key's variable holds for an SDK's constructor, while it is not set. */
export function placeholderFor(name: string): string | undefined {
  return name === AZURE_KEY && signsInWithToken() ? undefined : PLACEHOLDER_KEY;
}

/** Makes this process one of a replay, which has stand-ins for every key and login. Call it once. */
export function becomeKeyless(): void {
  const { env } = process;
  const names = [AZURE_KEY, ...Object.keys(CLOUD_DEFAULTS)];
  // An unset secret reaches a CI job as an empty variable.
  for (const name of names) if (env[name] === "" || name === AZURE_KEY) delete env[name];
  supplyStandInKeys();
  setEnvironmentDefaults(names, (name) => (name === AZURE_KEY ? placeholderFor(name) : CLOUD_DEFAULTS[name]!(env)));
}

/** Leaves this process no provider's key. A `.env` loader then finds the usual variables taken. */
export function supplyStandInKeys(): void {
  const { env } = process;
  for (const name of ALWAYS_SET) if (env[name] !== PLACEHOLDER_KEY) env[name] = PLACEHOLDER_KEY;
  for (const name of ONLY_REPLACED) if (Object.hasOwn(env, name) && env[name]) env[name] = PLACEHOLDER_KEY;
  for (const [name, value] of Object.entries(withoutLogins(env))) {
    if (value === undefined) delete env[name];
    else env[name] = value;
  }
}

/**
 * Puts a proxy in the place of `process.env`, which takes no accessors. Gives the function that undoes it. A proxy cannot be
 * posted to a thread, so it stays no longer than it must.
 */
export function withEnvironment(traps: ProxyHandler<NodeJS.ProcessEnv>): () => void {
  const { env } = process;
  const proxy = new Proxy(env, { set: (_env, name, value) => Reflect.set(env, name, value), ...traps });
  process.env = proxy;
  return () => {
    if (process.env === proxy) process.env = env;
  };
}
