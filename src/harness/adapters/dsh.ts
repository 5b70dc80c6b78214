import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { configError } from "../../shared/errors.ts";
import { parseOptions } from "../../shared/options.ts";
import { anyObject, strictObject, text } from "../../shared/schemas.ts";
import type { ProgramHarness } from "../program/types.ts";
import { cliHarness, type CliOptions, cliOptionsSchema, type CliTurn } from "./cli-harness.ts";
import { textMatches } from "./output.ts";
import { settleDsh } from "./settle.ts";

/** Other keys of a patch entry are passed on to dsh. */
const pluginSchema = z.looseObject({ name: z.string(), config: z.optional(z.unknown()) });

const optionsSchema = strictObject({
  ...cliOptionsSchema.shape,
  /** Patch files, or entries of a patch list, in the order in which they apply. */
  patches: z.optional(z.array(z.union([text, anyObject], "must be a file, or a patch entry"))),
  /** Plugins to add: a file, or a package that dsh can import. */
  plugins: z.optional(z.array(z.union([text, pluginSchema], "must be a name, or { name, config }"))),
});

/**
 * What `dsh` takes.
 *
 * @example
 * const options: DshOptions = { plugins: ["./house-style.mjs"] };
 */
export interface DshOptions extends CliOptions, z.input<typeof optionsSchema> {}

/**
 * DeepSeek Harness, in its headless profile.
 *
 * @example
 * const harness = dsh({ plugins: ["./house-style.js"] });
 */
export function dsh(options: DshOptions = {}): ProgramHarness {
  parseOptions("dsh()", optionsSchema, options);
  const { model, patches = [] } = options;
  const plugins = (options.plugins ?? []).map((plugin) => (typeof plugin === "string" ? { name: plugin } : plugin));
  const pluginFiles = plugins.map(({ name }) => name).filter((name) => /^[./]|^[^@].*\.[cm]?[jt]s$/.test(name));

  function ownPatch(turn: CliTurn): object[] {
    const added = plugins.map(({ name, ...rest }) => ({
      ...rest,
      name: pluginFiles.includes(name) ? pathToFileURL(existing(name, turn)).href : name,
    }));
    const servers = turn.mcpServers.map(([serverName, server]) => ({
      name: "@deepseek-ai/dsh-mcp-client",
      config: { serverName, transport: "stdio", failOnStartupError: true, ...server },
    }));
    return [
      { id: "session-title-llm", disabled: true },
      ...(model ? [{ id: "agent-default-model", config: { provider: "deepseek-official", model } }] : []),
      { insert: [...added, ...servers].map((entry, index) => ({ id: `plugin-${index + 1}`, ...entry })) },
    ];
  }

  return cliHarness(
    {
      name: "dsh",
      program: "dsh",
      package: "@deepseek-ai/dsh",
      provider: "deepseek",
      keyVariables: ["DEEPSEEK_API_KEY"],
      policy: "dsh's own sandbox",
      oneTurnOnly: "Its headless profile cannot continue a session, so join the turns into one prompt.",
      plugins: plugins.map(({ name }) => name),
      watch: [...pluginFiles, ...patches.filter((patch) => typeof patch === "string")],
      volatile: [
        /subagent (?<agent>[\da-f-]{36})/,
        // Where long output is kept, and how much of it made room for those paths.
        /(?<folder>dsh-(subprocess|spill)-\w{6,})\/((?<session>session-\w+)\/)?(?<file>[\w-]+)\.(log|txt)/,
        /\(Omitted \d+ bytes\./,
      ],
      shell: { own: /^(DSH_SESSION_|VIPSHOME$)/, mayNeedTmp: true, settle: settleDsh },
      dropFields: ["dsh_session_log", "dsh_plugin_packages"],
      isToolError: textMatches(/^Error: |\[(exit code: \d+|killed by signal: \w+|timed out after \d+ms)\]$/),
      isUnknownTool: textMatches(/^Error: unknown tool /),
      launch(turn) {
        const files = [ownPatch(turn), ...patches].map((patch, index) =>
          typeof patch === "string"
            ? existing(patch, turn)
            : turn.write(`patch-${index}.yml`, Array.isArray(patch) ? patch : [patch]),
        );
        const overlays = files.flatMap((file) => ["--patch", file]);
        return {
          args: ["--profile", "headless", ...overlays, ...turn.args, "--", "--", turn.prompt],
          env: { DSH_TELEMETRY_DISABLED: "1", DEEPSEEK_SEARCH_BASE_URL: searchURL(turn.baseURL) },
        };
      },
    },
    options,
  );
}
dsh.optionsSchema = optionsSchema;

function existing(file: string, { runtime }: CliTurn): string {
  const path = resolve(runtime.caseDir, file);
  if (!existsSync(path))
    throw configError(`dsh() names ${file}, but there is no ${path}. Paths start at the case file.`);
  return path;
}

/** Web search is a call to the same provider's Messages endpoint. */
function searchURL(baseURL: string): string {
  return `${baseURL.replace(/\/v1$/, "")}/anthropic/v1`;
}
