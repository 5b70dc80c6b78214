import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { tempFolder } from "../support/project.ts";
import { bin, clis, pythonBin } from "./clis.mjs";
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

/** What Harbor's validator says of an ATIF document. */
export async function validateAtif(document) {
  const file = join(tempFolder(), "trajectory.json");
  writeFileSync(file, document);
  const { all } = await execa({
    all: true,
    reject: false,
  })`${pythonBin("python")} -m harbor.utils.trajectory_validator ${file}`;
  return all;
}

/** The start of a case file, in which `cli(name, options)` makes the harness of a pinned CLI. */
export const PRELUDE = `
  import { readFileSync } from "node:fs";
  import { expect } from "vitest";
  import { benchCase, verify } from "vitest-retread";
  import { adapters } from "vitest-retread/harnesses";
  const bins = ${JSON.stringify(Object.fromEntries(Object.keys(clis).map((name) => [name, bin(name)])))};
  const cli = (name, options) => adapters[name]({
    bin: process.env.OTHER_BIN ?? bins[name],
    ...(name === "claude-code" && { allowedTools: ["Bash", "mcp__notes"] }),
    ...options,
  });`;
