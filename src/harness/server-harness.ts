import { basename } from "node:path";
import * as z from "zod/mini";
import { declareSetup } from "../executor/setup/host.ts";
import { setupOptionsSchema } from "../executor/setup/options.ts";
import { timerSeconds } from "../executor/options.ts";
import { digest } from "../shared/digest.ts";
import { parseOptions } from "../shared/options.ts";
import { callback, commandWords, strictObject, text } from "../shared/schemas.ts";
import { programOptionsSchema, providerSchema } from "./options.ts";
import { declaredBy } from "./program/program-harness.ts";
import type { ProgramOptions, Provider } from "./program/types.ts";
import { asAdapterContext } from "./runtime.ts";
import type { Harness, HarnessContext } from "./types.ts";

/**
 * What a server harness's `request` is given, once for each of the user's turns.
 *
 * @example
 * const request = ({ url, prompt }: ServerRequest) => fetch(`${url}/chat`, { method: "POST", body: prompt });
 */
export interface ServerRequest<Input = unknown> extends Omit<HarnessContext<Input>, "user"> {
  /** Where the server listens, such as `http://localhost:41234`. */
  url: string;
  /** Counts from 0. */
  turn: number;
  /** The conversation so far, which ends with `prompt`. */
  messages: { role: "user" | "assistant"; content: string }[];
}

/** What `next dev` asks about its own version. */
const UPDATE_CHECKS = ["registry.npmjs.org/-/npm/v1/security", "registry.npmjs.org/-/package/next"];

const { sandbox: _sandbox, commands: _commands, ...programOptions } = programOptionsSchema.shape;
const { script, allowHosts } = setupOptionsSchema.shape;

const optionsSchema = strictObject({
  ...programOptions,
  /** Starts the server, with no shell. Its port is in the variable `PORT`, and takes the place of `{port}` here. */
  command: commandWords,
  /** The folder that it runs in, relative to the case file. Default: the case file's. */
  cwd: z.optional(text),
  /** A path that answers with a status below 400 once the server is ready. Without it, an open port is enough. */
  ready: z.optional(z.string().check(z.regex(/^\//, 'must be a path such as "/health"'))),
  /** Seconds that the server may take to get ready. Default 60. */
  readyTimeoutSec: z.optional(timerSeconds),
  /** For a server that has a fixed port. Default: a free one. */
  port: z.optional(z.int().check(z.gte(1), z.lte(65_535))),
  /** Lets each worker run a copy of the server. By default they take turns, since a copy may share its files. */
  parallel: z.optional(z.boolean()),
  /** Providers whose base URL the server is to find in a variable, besides `openai`. */
  providers: z.optional(z.record(z.string(), providerSchema as z.ZodMiniType<Provider, Provider>)),
  /** For the calls that the server makes before it is ready. */
  startup: z.optional(strictObject({ script, allowHosts })),
  request: callback(),
});

/**
 * What `serverHarness` takes.
 *
 * @example
 * const options: ServerHarnessOptions = {
 *   command: ["node", "./server.js"],
 *   request: ({ url, prompt }) => fetch(`${url}/chat`, { method: "POST", body: prompt }),
 * };
 */
export interface ServerHarnessOptions<Input = unknown>
  extends Omit<ProgramOptions, "sandbox" | "commands">, Omit<z.input<typeof optionsSchema>, "request"> {
  /** Sends one turn to the server, and returns the agent's answer, or a `Response` whose text is the answer. */
  request(turn: ServerRequest<Input>): unknown;
}

/**
 * Tests an agent that is behind a server of its own. The server starts once for many cases, which take turns with it,
 * so that what it sends belongs to the case that it is serving.
 *
 * @example
 * const app = serverHarness({
 *   command: ["npm", "run", "dev"],
 *   ready: "/health",
 *   request: ({ url, messages }) => fetch(`${url}/api/chat`, { method: "POST", body: JSON.stringify({ messages }) }),
 * });
 */
export function serverHarness<Input = unknown>(
  options: ServerHarnessOptions<Input>,
): Harness<Input, string | string[]> {
  const { command, cwd = "." } = parseOptions("serverHarness", optionsSchema, options);
  const file = command.slice(1).find((word) => /^[\w.][\w./-]*\.[a-z]\w*$/.test(word));
  const name = options.name ?? basename(file ?? command[0]!);
  // Many servers are called "npm". A path in the command may be one machine's.
  const mark = digest([...command, cwd].map((word) => basename(word)).join("\0")).slice(0, 6);
  const setupName = `server-${options.name ?? `${name.replace(/\..*/, "")}-${mark}`}`;
  declareSetup(setupName);
  const ignoreHosts = [...UPDATE_CHECKS, ...(options.ignoreHosts ?? [])];
  return {
    ...declaredBy({ watch: file ? [`${cwd}/${file}`] : [] }, options),
    name,
    ignoreHosts,
    async run(context) {
      const { askServer } = await import("./server/ask-server.ts");
      return askServer(
        { ...(options as ServerHarnessOptions), name, setupName, ignoreHosts },
        asAdapterContext(context),
      );
    },
  };
}
serverHarness.optionsSchema = optionsSchema;
