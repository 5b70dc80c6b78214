import * as z from "zod/mini";
import { strictObject, text } from "../../shared/schemas.ts";
import { programOptionsSchema } from "../options.ts";
import { fromCase, isRelativePath } from "../program/case-paths.ts";
import { type HarnessDefaults, programHarness } from "../program/program-harness.ts";
import type {
  Launch,
  ProgramDriver,
  ProgramHarness,
  ProgramOptions,
  ProgramContext,
  PromptTurn,
} from "../program/types.ts";
import { type CliPackage, findCli, installRoot, versionOf } from "./installed.ts";

const mcpServerSchema = z.strictObject({
  command: text,
  args: z.optional(z.array(z.string())),
  env: programOptionsSchema.shape.env,
});

export const cliOptionsSchema = strictObject({
  ...programOptionsSchema.shape,
  /** The CLI's program. The default is the project's copy, and then the one on PATH. */
  bin: z.optional(text),
  model: z.optional(text),
  /** Where model calls really go. The default is the provider's usual variable, and then its public address. */
  baseURL: z.optional(text),
  /** The variable that holds the real key, when it is not the provider's usual one. */
  apiKeyEnv: z.optional(text),
  /** More arguments for the CLI. */
  args: z.optional(z.array(z.string())),
  /** MCP servers for the CLI to start, by name. */
  mcpServers: z.optional(z.record(z.string(), mcpServerSchema)),
});

/**
 * An MCP server that the CLI starts, and speaks to on standard input and output.
 *
 * @example
 * const notes: McpServer = { command: "node", args: ["./notes-server.js"] };
 */
export interface McpServer extends z.input<typeof mcpServerSchema> {}

/**
 * What every adapter takes.
 *
 * @example
 * const options: CliOptions = { sandbox: true, env: { NODE_ENV: "test" } };
 */
export interface CliOptions extends ProgramOptions, z.input<typeof cliOptionsSchema> {}

/** One turn of a CLI, with the user's options made ready. */
export interface CliTurn extends ProgramContext, PromptTurn {
  /** The provider's base URL on the gateway. */
  baseURL: string;
  args: string[];
  mcpServers: [string, Required<McpServer>][];
}

/** All that is particular to one CLI. */
export interface Cli
  extends CliPackage, HarnessDefaults, Pick<ProgramDriver, "policy" | "oneTurnOnly" | "read" | "shell"> {
  provider: string;
  /** For a CLI that cannot be told where its key is: the variables that it reads. */
  keyVariables?: [usual: string, ...others: string[]];
  launch(turn: CliTurn): Omit<Launch, "command"> & { args: string[] };
}

/** Servers by name, each with the `settings` that make the CLI wait for it, so that its first request never varies. */
export function serverTable(servers: CliTurn["mcpServers"], settings: object): object {
  return Object.fromEntries(servers.map(([name, server]) => [name, { ...server, ...settings }]));
}

export function cliHarness(cli: Cli, options: CliOptions): ProgramHarness {
  const { args = [], baseURL, apiKeyEnv } = options;
  const servers = Object.entries(options.mcpServers ?? {});
  const keyVariable = apiKeyEnv && !cli.keyVariables?.includes(apiKeyEnv) && cli.keyVariables?.[0];
  let from = process.cwd();
  const program: ProgramDriver = {
    ...cli,
    providers: { [cli.provider]: { baseURL, apiKeyEnv } },
    launch(context, turn) {
      from = context.runtime.caseDir;
      const bin = findCli(cli, options.bin, from);
      const root = installRoot(cli, bin);
      if (root) context.runtime.rename(`${cli.program}-package`, root);
      const placed = (word: string): string => fromCase(word, context);
      const launch = cli.launch({
        ...context,
        ...turn,
        baseURL: context.baseURLs[cli.provider]!,
        args: args.map(placed),
        mcpServers: servers.map(([name, server]) => [
          name,
          { command: placed(server.command), args: server.args?.map(placed) ?? [], env: server.env ?? {} },
        ]),
      });
      const env = { ...launch.env, ...(keyVariable && { [keyVariable]: context.token }) };
      return { ...launch, env, command: [bin, ...launch.args] };
    },
  };
  const words = [...args, ...servers.flatMap(([, server]) => [server.command, ...(server.args ?? [])])];
  const watch = [...(cli.watch ?? []), ...words.filter(isRelativePath)];
  const plugins = [...(cli.plugins ?? []), ...servers.map(([name]) => `mcp:${name}`)];
  return programHarness(program, { ...cli, watch, plugins, version: () => versionOf(cli, options.bin, from) }, options);
}
