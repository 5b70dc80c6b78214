import * as z from "zod/mini";
import { parseOptions } from "../../shared/options.ts";
import { anyObject, strictObject } from "../../shared/schemas.ts";
import type { ProgramHarness, ProgramContext } from "../program/types.ts";
import { type Api, APIS, apiSchema } from "./apis.ts";
import { cliHarness, type CliOptions, cliOptionsSchema } from "./cli-harness.ts";
import { mergeConfig } from "./merge-config.ts";
import { readEvents, textMatches } from "./output.ts";
import { bashAsShell, sortRipgrep } from "./settle.ts";

const optionsSchema = strictObject({
  ...cliOptionsSchema.shape,
  /** The protocol to speak. Default `openai-chat`. */
  api: z.optional(apiSchema),
  /** Merged into the generated `opencode.json`. */
  config: z.optional(anyObject),
});

/**
 * What `opencode` takes.
 *
 * @example
 * const options: OpencodeOptions = { api: "anthropic-messages" };
 */
export interface OpencodeOptions extends CliOptions, z.input<typeof optionsSchema> {}

interface OpencodeEvent {
  type: string;
  part: { text?: string; tool: string; callID: string; state: { status: string; metadata?: { exit?: number | null } } };
  error?: { name: string; data?: { message?: string } };
}

const CLIENTS: Record<Api, string> = {
  "openai-chat": "@ai-sdk/openai-compatible",
  "openai-responses": "@ai-sdk/openai",
  "anthropic-messages": "@ai-sdk/anthropic",
};

const QUIET = {
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  npm_config_offline: "true",
};

/**
 * OpenCode, with its default permissions.
 *
 * @example
 * const harness = opencode({ api: "anthropic-messages" });
 */
export function opencode(options: OpencodeOptions = {}): ProgramHarness {
  parseOptions("opencode()", optionsSchema, options);
  const { api = "openai-chat", model = APIS[api].model } = options;
  return cliHarness(
    {
      name: "opencode",
      program: "opencode",
      package: "opencode-ai",
      provider: APIS[api].provider,
      policy: "OpenCode's own permissions",
      volatile: [
        /\b(ses|tool)_(?<id>[\dA-Za-z]{26})\b/,
        /Platform: \w+\n {2}Today's date: .*/,
        /Be aware: OS: \w+, Shell: \w+/,
        /The current year is \d+/,
      ],
      shell: { joinsOutput: true, own: /^(OPENCODE_PID|npm_config_user_agent)$/, settle: sortRipgrep },
      dropFields: ["prompt_cache_key"],
      isUnknownTool: textMatches(/Model tried to call unavailable tool /),
      launch({ workspace, runtime, baseURL, token, write, mcpServers, args, prompt, turn }) {
        // Outside a Git repository, OpenCode writes paths relative to the root.
        runtime.rename("workspace-from-root", workspace.slice(1));
        const settings = { baseURL: api === "anthropic-messages" ? `${baseURL}/v1` : baseURL, apiKey: token };
        const servers = mcpServers.map(([name, server]) => [
          name,
          { type: "local", command: [server.command, ...server.args], environment: server.env },
        ]);
        const config = {
          share: "disabled",
          snapshot: false,
          enabled_providers: ["retread"],
          model: `retread/${model}`,
          small_model: `retread/${model}`,
          provider: { retread: { npm: CLIENTS[api], options: settings, models: { [model]: {} } } },
          mcp: Object.fromEntries(servers),
        };
        write(".config/opencode/opencode.json", mergeConfig(config, options.config));
        // A title saves the model call that would make one.
        const session = turn > 0 ? ["--continue"] : ["--title", "Retread"];
        return {
          args: ["run", "--format", "json", ...session, ...args],
          env: { ...QUIET, ...bashAsShell() },
          stdin: prompt,
        };
      },
      read,
    },
    options,
  );
}
opencode.optionsSchema = optionsSchema;

function read(stdout: string, { runtime }: ProgramContext): { answer?: string; error?: string } {
  const result: { answer?: string; error?: string } = {};
  for (const { type, part, error } of readEvents<OpencodeEvent>(stdout)) {
    if (type === "text") result.answer = part.text;
    if (type === "error") result.error = error?.data?.message ?? error?.name;
    if (type === "tool_use") {
      const { exit = 0 } = part.state.metadata ?? {};
      runtime.toolOutcome(part.callID, part.state.status === "error" || part.tool === "invalid" || exit !== 0);
    }
  }
  return result;
}
