import { bin } from "./clis.mjs";
import { assertIsolated } from "./isolate.ts";

assertIsolated();

/** The pinned copy of a CLI as a string literal, for a case file: `pi({ bin: ${binOf("pi")} })`. */
export const binOf = (name) => JSON.stringify(bin(name));

/** The environment that records every CLI against a scripted provider, with dummy keys. */
export const recording = (provider) => ({
  RETREAD_MODE: "record",
  ...provider.env,
  DEEPSEEK_BASE_URL: provider.url,
  OPENAI_API_KEY: "dummy-openai-key",
  ANTHROPIC_API_KEY: "dummy-anthropic-key",
  DEEPSEEK_API_KEY: "dummy-deepseek-key",
});
