import * as z from "zod/mini";
import { isObject } from "../../shared/json.ts";
import { parseOptions } from "../../shared/options.ts";
import { anyObject, strictObject } from "../../shared/schemas.ts";
import type { ProgramHarness } from "../program/types.ts";
import { cliHarness, type CliOptions, cliOptionsSchema, serverTable } from "./cli-harness.ts";
import { mergeConfig } from "./merge-config.ts";
import { readEvents, textMatches } from "./output.ts";

const optionsSchema = strictObject({
  ...cliOptionsSchema.shape,
  /** Merged into the generated `config.toml`. */
  config: z.optional(anyObject),
});

/**
 * What `codex` takes.
 *
 * @example
 * const options: CodexOptions = { config: { model_reasoning_effort: "low" } };
 */
export interface CodexOptions extends CliOptions, z.input<typeof optionsSchema> {}

interface CodexEvent {
  type: string;
  item?: { type: string; text?: string };
  error?: { message: string };
}

/** A failing exit code among the header lines, which end at `Output:`, or one of Codex's own refusals. */
const TOOL_ERROR =
  /^((?!Output:).*\n){0,3}(Process exited with code|Exit code:) -?[1-9]|^(\w+ (verification )?failed|failed to |unable to |unsupported |patch rejected|aborted)/;

/** Turns off all that calls home. */
const QUIET = {
  check_for_update_on_startup: false,
  web_search: "disabled",
  analytics: { enabled: false },
  feedback: { enabled: false },
  otel: { exporter: "none", metrics_exporter: "none", trace_exporter: "none" },
  features: {
    plugins: false,
    remote_plugin: false,
    apps: false,
    daemon_auto_start: false,
    daemon_updates: false,
    in_app_updates: false,
    api_key_model_discovery: false,
    unbounded_connection_retries: false,
  },
};

/**
 * OpenAI's Codex CLI, in its `workspace-write` sandbox.
 *
 * @example
 * const harness = codex({ model: "gpt-5.5" });
 */
export function codex(options: CodexOptions = {}): ProgramHarness {
  parseOptions("codex()", optionsSchema, options);
  return cliHarness(
    {
      name: "codex",
      program: "codex",
      package: "@openai/codex",
      provider: "openai",
      policy: "Codex's own sandbox",
      volatile: [
        /Chunk ID: [\da-f]+/,
        /"agent_id":"(?<agent>[\da-f-]{36})","nickname":"[^"]*"/,
        /Wall time:? [\d.]+ seconds/,
        /<(shell|timezone|current_date)>[^<]*</,
        // This follows from how the run's folders are spelled.
        /[Oo]riginal token count: \d+/,
      ],
      shell: { joinsOutput: true, own: /^CODEX_|\/codex-(arg0\w+|path)$/, launcher: /^__CODEX_SNAPSHOT_/ },
      dropFields: ["client_metadata", "prompt_cache_key", "input.*.id"],
      isToolError: textMatches(TOOL_ERROR),
      isUnknownTool: textMatches(/^unsupported (custom tool )?call: /),
      launch({ baseURL, write, mcpServers, args, prompt, turn }) {
        const config = {
          ...QUIET,
          model: options.model ?? "gpt-5.5",
          sandbox_mode: "workspace-write",
          // Other cases' workspaces are in /tmp, and Codex would leave a .git above them while a command runs.
          sandbox_workspace_write: { exclude_slash_tmp: true },
          model_provider: "retread",
          model_providers: {
            retread: { name: "retread", base_url: baseURL, env_key: options.apiKeyEnv ?? "OPENAI_API_KEY" },
          },
          mcp_servers: serverTable(mcpServers, { required: true }),
        };
        write(".codex/config.toml", tomlEntries(mergeConfig(config, options.config)).join("\n"));
        const resume = turn > 0 ? ["resume", "--last"] : [];
        return { args: ["exec", "--json", "--skip-git-repo-check", ...args, ...resume, "-"], stdin: prompt };
      },
      read(stdout) {
        const events = readEvents<CodexEvent>(stdout);
        return {
          answer: events.findLast(({ item }) => item?.type === "agent_message")?.item?.text,
          error: events.find(({ type }) => type === "turn.failed")?.error?.message,
        };
      },
    },
    options,
  );
}
codex.optionsSchema = optionsSchema;

function tomlEntries(table: object): string[] {
  return Object.entries(table)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${JSON.stringify(key)} = ${tomlValue(value)}`);
}

function tomlValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  return isObject(value) ? `{ ${tomlEntries(value).join(", ")} }` : JSON.stringify(value);
}
