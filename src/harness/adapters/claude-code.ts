import * as z from "zod/mini";
import { parseOptions } from "../../shared/options.ts";
import { anyObject, strictObject } from "../../shared/schemas.ts";
import type { ProgramHarness } from "../program/types.ts";
import { cliHarness, type CliOptions, cliOptionsSchema, serverTable } from "./cli-harness.ts";
import { mergeConfig } from "./merge-config.ts";
import { readEvents, textMatches } from "./output.ts";
import { bashAsShell } from "./settle.ts";

const optionsSchema = strictObject({
  ...cliOptionsSchema.shape,
  /** Permission rules for what may run unasked besides edits to the workspace, such as `Bash(npm test)`. */
  allowedTools: z.optional(z.array(z.string())),
  /** Merged into the generated `settings.json`. */
  settings: z.optional(anyObject),
});

/**
 * What `claudeCode` takes.
 *
 * @example
 * const options: ClaudeCodeOptions = { allowedTools: ["Bash(npm test)"] };
 */
export interface ClaudeCodeOptions extends CliOptions, z.input<typeof optionsSchema> {}

interface ResultEvent {
  type: string;
  is_error: boolean;
  result?: string;
  subtype: string;
}

/**
 * Anthropic's Claude Code. It may edit the workspace; whatever else needs a person's approval is denied.
 *
 * @example
 * const harness = claudeCode({ allowedTools: ["Bash(npm test)"] });
 */
export function claudeCode(options: ClaudeCodeOptions = {}): ProgramHarness {
  parseOptions("claudeCode()", optionsSchema, options);
  const { model = "claude-sonnet-4-6", allowedTools = [] } = options;
  return cliHarness(
    {
      name: "claude-code",
      program: "claude",
      package: "@anthropic-ai/claude-code",
      provider: "anthropic",
      keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
      policy: "Claude Code's own permissions",
      volatile: [
        /- Platform: \w+\n - Shell: .*\n - OS Version: .*/,
        /\/tmp\/claude-\d+\//,
        /Today's date is [\d-]+/,
        /The current month is \w+ \d+/,
        /<total_tokens>\d+ tokens left/,
        /(agentId: |SendMessage with to: '|<task-id>)(?<agent>a[\da-f]{16})/,
        /<duration_ms>\d+/,
        /\nduration_ms: \d+<\/usage>/,
        /(?<session>[\da-f-]{36})\/(tool-results|tasks)\/(?<file>\w+)\.(txt|output)/,
      ],
      shell: { own: /^(CLAUDE_|AI_AGENT$)/, unwrap },
      dropFields: ["metadata"],
      // The wire marks every error.
      isToolError: () => false,
      isUnknownTool: textMatches(/^<tool_use_error>Error: No such tool available/),
      launch({ workspace, runtime, write, mcpServers, args, prompt, turn }) {
        runtime.rename("claude-project", workspace.replace(/[^\dA-Za-z]/g, "-"));
        const settings = { permissions: { defaultMode: "acceptEdits", allow: allowedTools } };
        write(".claude/settings.json", mergeConfig(settings, options.settings));
        const servers = write("mcp.json", { mcpServers: serverTable(mcpServers, { alwaysLoad: true }) });
        const resume = turn > 0 ? ["--continue"] : [];
        return {
          args: ["--print", "--mcp-config", servers, "--output-format", "json", "--model", model, ...resume, ...args],
          env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", CLAUDE_CODE_ATTRIBUTION_HEADER: "0", ...bashAsShell() },
          stdin: prompt,
        };
      },
      read(stdout) {
        const end = readEvents<ResultEvent>(stdout).findLast(({ type }) => type === "result");
        return end?.is_error ? { error: end.result ?? end.subtype } : { answer: end?.result };
      },
    },
    options,
  );
}
claudeCode.optionsSchema = optionsSchema;

/** Claude Code sets its shell up, runs `eval 'COMMAND'`, and notes the folder in which that ended. */
function unwrap(script: string): { text: string; exports: string } | undefined {
  const found = / && eval ((?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\])+)(?: \\?< \/dev\/null)? && pwd -P >\| .+$/s.exec(
    script,
  );
  if (!found) return undefined;
  const text = found[1]!.replace(
    /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? escaped ?? double!.replace(/\\([$`"\\])/g, "$1"),
  );
  return {
    text,
    exports:
      script
        .slice(0, found.index)
        .match(/\bexport \w+=.*?(?= && |$)/gm)
        ?.join("\n") ?? "",
  };
}
