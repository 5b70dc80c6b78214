import { join } from "node:path";
import * as z from "zod/mini";
import { parseOptions } from "../../shared/options.ts";
import { strictObject } from "../../shared/schemas.ts";
import type { ProgramHarness, ProgramContext } from "../program/types.ts";
import { APIS, apiSchema } from "./apis.ts";
import { cliHarness, type CliOptions, cliOptionsSchema, serverTable } from "./cli-harness.ts";
import { readEvents, textMatches } from "./output.ts";
import { sortRipgrep } from "./settle.ts";

const optionsSchema = strictObject({
  ...cliOptionsSchema.shape,
  /** The protocol to speak. Default `openai-chat`. */
  api: z.optional(apiSchema),
});

/**
 * What `pi` takes.
 *
 * @example
 * const options: PiOptions = { args: ["--extension", "./review.ts"] };
 */
export interface PiOptions extends CliOptions, z.input<typeof optionsSchema> {}

interface PiEvent {
  type: string;
  toolCallId: string;
  isError: boolean;
  message: { role: string; content: { text?: string }[]; stopReason?: string; errorMessage?: string };
}

/**
 * The Pi coding agent.
 *
 * @example
 * const harness = pi({ args: ["--extension", "./review.ts"], sandbox: true });
 */
export function pi(options: PiOptions = {}): ProgramHarness {
  parseOptions("pi()", optionsSchema, options);
  const { api = "openai-chat", model = APIS[api].model } = options;
  return cliHarness(
    {
      name: "pi",
      program: "pi",
      package: "@earendil-works/pi-coding-agent",
      provider: APIS[api].provider,
      volatile: [/pi-bash-(?<file>[\da-f]{16})\.log/],
      shell: { joinsOutput: true, own: /^PI_SESSION_/, settle: sortRipgrep },
      dropFields: ["prompt_cache_key"],
      isUnknownTool: textMatches(/^Tool \S+ not found$/),
      launch({ home, baseURL, token, write, mcpServers, args, prompt, turn }) {
        const retread = {
          baseUrl: baseURL,
          api: api === "openai-chat" ? "openai-completions" : api,
          apiKey: token,
          models: [{ id: model }],
        };
        write(".pi/agent/models.json", { providers: { retread } });
        write(".pi/agent/mcp.json", { mcpServers: serverTable(mcpServers, { exposure: "direct" }) });
        const resume = turn > 0 ? ["--continue"] : [];
        return {
          args: ["--mode", "json", "--print", "--provider", "retread", "--model", model, ...resume, ...args],
          env: {
            PI_CODING_AGENT_DIR: join(home, ".pi/agent"),
            PI_OFFLINE: "1",
            PI_SKIP_VERSION_CHECK: "1",
            PI_TELEMETRY: "0",
          },
          stdin: prompt,
        };
      },
      read,
    },
    options,
  );
}
pi.optionsSchema = optionsSchema;

/** Pi exits with 0 after a failed model call, and only its events say which tool calls failed. */
function read(stdout: string, { runtime }: ProgramContext): { answer?: string; error?: string } {
  let last: PiEvent["message"] | undefined;
  for (const { type, toolCallId, isError, message } of readEvents<PiEvent>(stdout)) {
    // On the Responses protocol, Pi's id is the call's and the item's, joined by a bar.
    if (type === "tool_execution_end") runtime.toolOutcome(toolCallId.split("|")[0]!, isError);
    if (type === "message_end" && message.role === "assistant") last = message;
  }
  if (last?.stopReason === "error" || last?.stopReason === "aborted") {
    return { error: last.errorMessage ?? last.stopReason };
  }
  return { answer: last?.content.map(({ text }) => text ?? "").join("") };
}
